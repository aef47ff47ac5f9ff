# Socket: the system's own interface, and the look-up of names.
class Socket < BasicSocket
  module Constants; end

  class ResolutionError < SocketError
    attr_reader :error_code
  end

  class << self
    # A constant given as a number, or by its name with or without one of the prefixes.
    def __number(value, what, *prefixes)
      name = Primitive.is_symbol(value) ? value.name : String.try_convert(value)
      return Primitive.to_index(value) unless name

      names = prefixes.map { |prefix| name.start_with?(prefix) ? name : prefix + name }
      found = names.find { |full| full.match?(/\A\w+\z/) && Constants.const_defined?(full, false) }
      found ? Constants.const_get(found) : raise(SocketError, "unknown #{what}: #{name}")
    end

    # The other way round, without the prefix.
    def __name(number, prefix)
      names = (Socket.__names[prefix] ||= Constants.constants.select { |name| name.start_with?(prefix) })
      names.find { |name| Constants.const_get(name) == number }&.name&.delete_prefix(prefix)
    end

    def __names
      @names ||= {}
    end

    def __family(family) = family.nil? ? AF_UNSPEC : __number(family, "socket domain", "AF_", "PF_")
    def __type(type) = type.nil? ? 0 : __number(type, "socket type", "SOCK_")
    def __is_ip?(family) = family == AF_INET || family == AF_INET6

    def __prefix(family, level, socket_prefix)
      return socket_prefix if level == SOL_SOCKET

      { IPPROTO_IP => "IP_", IPPROTO_IPV6 => "IPV6_", IPPROTO_TCP => "TCP_", IPPROTO_UDP => "UDP_" }[level] if __is_ip?(family)
    end

    def __option_numbers(family, level, name, socket_prefix = "SO_")
      family = __family(family)
      level = __number(level, "protocol level", "SOL_", *("IPPROTO_" if __is_ip?(family)))
      prefix = __prefix(family, level, socket_prefix)
      [family, level, prefix ? __number(name, "socket level option name", prefix) : Primitive.to_index(name)]
    end

    def pair(family = :UNIX, type = :STREAM, protocol = 0, &) = __pair(self, __family(family), type, protocol, &)
    alias socketpair pair

    def __pair(kind, family, type, protocol, &)
      __lend(Primitive.socket_pair(family, __type(type), protocol || 0).map { |fd| kind.allocate.__attach(fd) }, &)
    end

    # Answers a socket or a list of them or, given a block, yields it and then closes it.
    def __lend(sockets)
      return sockets unless block_given?

      begin
        yield sockets
      ensure
        Primitive.is_array(sockets) ? sockets.each(&:close) : sockets.close
      end
    end

    # Yields a socket to set it up, and closes it if that fails.
    def __prepare(socket)
      yield socket
      is_ready = true
      socket
    ensure
      socket.close unless is_ready
    end

    def sockaddr_in(port, host)
      Addrinfo.__find(host, port || 0, AF_UNSPEC, SOCK_DGRAM, 0, 0)[0].to_sockaddr
    end
    alias pack_sockaddr_in sockaddr_in

    def sockaddr_un(path)
      path = Primitive.implicit_string(path)
      raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but 108 bytes max)" if path.bytesize > 108

      # An abstract name starts with a zero byte, and is not padded.
      [AF_UNIX, path].pack(path.empty? || path.start_with?("\0") ? "Sa*" : "Sa108")
    end
    alias pack_sockaddr_un sockaddr_un

    def __addrinfo(address) = Primitive.is_a(address, Addrinfo) ? address : Addrinfo.new(Primitive.implicit_string(address))

    def unpack_sockaddr_in(address)
      address = __addrinfo(address)
      address.ip? ? address.ip_unpack.reverse : raise(ArgumentError, "not an AF_INET/AF_INET6 sockaddr")
    end

    def unpack_sockaddr_un(address)
      address = __addrinfo(address)
      address.unix? ? address.unix_path : raise(ArgumentError, "not an AF_UNIX sockaddr")
    end

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, reverse_lookup = nil)
      Addrinfo.getaddrinfo(host, service, family, type, protocol, flags).map do |found|
        found.__to_array(reverse_lookup, BasicSocket.__reverse_lookup) + [found.pfamily, found.socktype, found.protocol]
      end
    end

    def getnameinfo(address, flags = nil)
      return __addrinfo(address).getnameinfo(flags) unless Primitive.is_array(address)
      raise ArgumentError, "array size should be 3 or 4, #{address.size} given" if address.size < 3

      Addrinfo.getaddrinfo(address[3] || address[2], address[1], address[0], :DGRAM)[0].getnameinfo(flags)
    end

    def getservbyname(service, protocol = "tcp")
      Addrinfo.getaddrinfo(nil, Primitive.implicit_string(service), :INET, protocol == "udp" ? :DGRAM : :STREAM)[0].ip_port
    rescue ResolutionError
      raise SocketError, "no such service #{service}/#{protocol}", cause: nil
    end

    def getservbyport(port, protocol = "tcp")
      port = Primitive.to_index(port)
      raise RangeError, "integer #{port} too #{port < 0 ? 'small' : 'big'} to convert into 'int16_t'" if port != port & 0xffff

      name = Addrinfo.tcp("0.0.0.0", port).getnameinfo(NI_NUMERICHOST | (protocol == "udp" ? NI_DGRAM : 0))[1]
      name == port.to_s ? raise(SocketError, "no such service for port #{port}/#{protocol}") : name
    end

    def __host_entry(host, &)
      found = Addrinfo.getaddrinfo(host, nil, nil, :STREAM, nil, AI_CANONNAME)
      [found[0].canonname || host, [], found[0].afamily, *found.select { |entry| entry.afamily == found[0].afamily }.map(&)]
    end

    def gethostbyname(host) = __host_entry(host, &:__ip_bytes)

    def gethostbyaddr(bytes, family = nil)
      family = family ? __family(family) : (bytes.bytesize == 16 ? AF_INET6 : AF_INET)
      [getnameinfo([family, bytes].pack(family == AF_INET ? "Sx2a4x8" : "Sx6a16x4"), NI_NAMEREQD)[0], [], family, bytes.b]
    end

    def getifaddrs = Primitive.socket_interfaces.map { |fields| Primitive.allocate(Ifaddr).__fill(*fields) }
    def ip_address_list = getifaddrs.filter_map { |entry| entry.addr if entry.addr&.ip? && entry.flags & IFF_UP != 0 }
  end

  def initialize(family, type = :STREAM, protocol = 0)
    __attach(Primitive.socket_open(Socket.__family(family), Socket.__type(type), protocol || 0))
  end

  def __describe(address) = Socket.__addrinfo(address).inspect_sockaddr
  def bind(address) = __bind(__packed(address)) { __describe(address) }
  def connect(address) = __connect(__packed(address)) { __describe(address) }
  def listen(backlog) = Primitive.socket_listen(self, backlog)
  def ipv6only! = setsockopt(:IPV6, :V6ONLY, 1)

  def connect_nonblock(address, exception: true)
    Primitive.boolean_option(exception, :exception)
    errno = Primitive.socket_aim(self, __packed(address), true)
    if errno == Errno::EINPROGRESS::Errno
      exception ? raise(IO::EINPROGRESSWaitWritable, "connect(2) would block") : :wait_writable
    else
      __check_call(errno == Errno::EISCONN::Errno && !exception ? 0 : errno) { "connect(2) for #{__describe(address)}" }
    end
  end

  def sysaccept
    fd, address = Primitive.socket_accept(self, true)
    [fd, __addrinfo(address)]
  end

  def accept
    fd, address = sysaccept
    [Socket.allocate.__attach(fd), address]
  end

  def accept_nonblock(exception: true)
    __accept_nonblock(exception) { |fd, address| [Socket.allocate.__attach(fd), __addrinfo(address)] }
  end

  def recvfrom(length, flags = nil, buffer = nil) = __receive(length, flags, buffer) { |data, from| [data, __addrinfo(from)] }

  def recvfrom_nonblock(length, flags = 0, buffer = nil, exception: true)
    __receive(length, __at_once(flags), buffer, exception) { |data, from| [data, __addrinfo(from)] }
  end

  class Ifaddr
    attr_reader :name, :ifindex, :flags, :addr, :netmask

    def __fill(name, index, flags, *addresses)
      @name = name
      @ifindex = index
      @flags = flags
      @addr, @netmask, @other = addresses.map { |address| address && Addrinfo.new(address, address.unpack1("S")) }
      self
    end

    def broadaddr = (@other if @flags & IFF_BROADCAST != 0)
    def dstaddr = (@other if @flags & IFF_POINTOPOINT != 0)

    def inspect
      names = Array.new(16) { |bit| Socket.__name(1 << bit, "IFF_") if @flags[bit] == 1 }.compact.join(",")
      addresses = { "" => addr, "netmask=" => netmask, "broadcast=" => broadaddr, "dstaddr=" => dstaddr }.compact
      "#<#{self.class} #{[@name, names, *addresses.map { |label, address| label + address.inspect_sockaddr }].join(' ')}>"
    end
  end
end
