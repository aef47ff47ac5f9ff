# The values of socket options, and of the control messages that go with data.
class Socket < BasicSocket
  class << self
    # One value of this `pack` format, which must be all of the data.
    def __unpack_exactly(data, format, size, name)
      raise TypeError, "size differ.  expected as sizeof(#{name})=#{size} but #{data.bytesize}" if data.bytesize != size

      data.unpack(format)
    end

    def __inspect_option(option, name, socket_prefix, value)
      level = option.level == SOL_SOCKET ? "SOCKET" : (__name(option.level, "IPPROTO_") if __is_ip?(option.family))
      prefix = __prefix(option.family, option.level, socket_prefix)
      words = [__name(option.family, "AF_"), level || "level:#{option.level}", (prefix && __name(name, prefix)) || "optname:#{name}"]
      "#<#{option.class}: #{words.join(' ')} #{value || (option.data.bytesize == 4 ? option.int : option.data.dump)}>"
    end
  end

  class Option
    attr_reader :family, :level, :optname, :data
    alias to_s data

    def self.int(family, level, name, number) = new(family, level, name, [Primitive.to_index(number)].pack("i"))
    def self.byte(family, level, name, number) = new(family, level, name, [Primitive.to_index(number)].pack("C"))
    def self.bool(family, level, name, truth) = int(family, level, name, truth ? 1 : 0)
    def self.ipv4_multicast_ttl(number) = int(:INET, :IP, :MULTICAST_TTL, number)
    def self.ipv4_multicast_loop(number) = int(:INET, :IP, :MULTICAST_LOOP, number)

    def self.linger(is_on, seconds)
      new(:UNSPEC, :SOCKET, :LINGER, [{ true => 1, false => 0 }.fetch(is_on, is_on), seconds].pack("i2"))
    end

    def initialize(family, level, name, data)
      @family, @level, @optname = Socket.__option_numbers(family, level, name)
      @data = Primitive.implicit_string(data)
    end

    def int = Socket.__unpack_exactly(@data, "i", 4, "int")[0]
    def byte = Socket.__unpack_exactly(@data, "C", 1, "char")[0]
    def bool = (@data.bytesize == 1 ? byte : int) != 0
    def unpack(format) = @data.unpack(format)
    def __is?(level, name) = @level == level && @optname == name
    def __expect(level, name, label) = __is?(level, name) || raise(TypeError, "#{label} socket option expected")
    def ipv4_multicast_ttl = __expect(IPPROTO_IP, IP_MULTICAST_TTL, "ipv4_multicast_ttl") && int
    def ipv4_multicast_loop = __expect(IPPROTO_IP, IP_MULTICAST_LOOP, "ipv4_multicast_loop") && int

    def linger
      __expect(SOL_SOCKET, SO_LINGER, "linger")
      is_on, seconds = Socket.__unpack_exactly(@data, "i2", 8, "struct linger")
      [{ 0 => false, 1 => true }.fetch(is_on, is_on), seconds]
    end

    def inspect
      value = "#{linger[0] ? 'on' : 'off'} #{linger[1]}sec" if __is?(SOL_SOCKET, SO_LINGER) && @data.bytesize == 8
      value = "SOCK_#{Socket.__name(int, 'SOCK_')}" if __is?(SOL_SOCKET, SO_TYPE) && @data.bytesize == 4
      Socket.__inspect_option(self, @optname, "SO_", value)
    end
  end

  class AncillaryData
    attr_reader :family, :level, :type, :data

    class << self
      def int(family, level, type, number) = new(family, level, type, [Primitive.to_index(number)].pack("i"))

      def unix_rights(*ios)
        raise TypeError, "IO expected" unless ios.all?(IO)

        new(:UNIX, :SOCKET, :RIGHTS, ios.map(&:fileno).pack("i*")).__carry(ios.empty? ? nil : ios.freeze)
      end

      # Each message is its length, level and type, and then its data, padded to a whole word.
      def __pack(socket, controls)
        controls.map do |control|
          control = new(socket.__family, *control) if Primitive.is_array(control)
          size = control.data.bytesize
          [16 + size, control.level, control.type, control.data].pack("Qi2a#{(size + 7) & -8}")
        end.join
      end

      # Descriptors that the caller did not ask for are closed.
      def __unpack(family, bytes, keeps_rights)
        controls = []
        while bytes && bytes.bytesize >= 16
          length, level, type = bytes.unpack("Qi2")
          controls << (control = new(family, level, type, bytes[16...length]))
          if level == SOL_SOCKET && type == SCM_RIGHTS
            ios = control.data.unpack("i*").map { |fd| __adopt(fd) }
            keeps_rights ? control.__carry(ios.freeze) : ios.each(&:close)
          end
          bytes = bytes[((length + 7) & -8)..]
        end
        controls
      end

      def __adopt(fd) = (IO.for_fd(fd, autoclose: false).stat.socket? ? Socket : IO).for_fd(fd)
    end

    def initialize(family, level, type, data)
      @family, @level, @type = Socket.__option_numbers(family, level, type, "SCM_")
      @data = Primitive.implicit_string(data)
    end

    def __carry(ios)
      @ios = ios
      self
    end

    def int = Socket.__unpack_exactly(@data, "i", 4, "int")[0]
    def cmsg_is?(level, type) = Socket.__option_numbers(@family, level, type, "SCM_") == [@family, @level, @type]
    def unix_rights = cmsg_is?(SOL_SOCKET, SCM_RIGHTS) ? @ios : raise(TypeError, "SCM_RIGHTS ancillary data expected")
    def inspect = Socket.__inspect_option(self, @type, "SCM_", nil)

    def timestamp
      unit = { SCM_TIMESTAMP => :usec, SCM_TIMESTAMPNS => :nsec }[@type] if @level == SOL_SOCKET && @data.bytesize == 16
      unit ? Time.at(*@data.unpack("q2"), unit) : raise(TypeError, "timestamp ancillary data expected")
    end
  end
end
