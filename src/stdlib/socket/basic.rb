# What all sockets share: options, the two ends' addresses, sending and receiving.
class SocketError < StandardError; end

class BasicSocket < IO
  undef initialize

  class << self
    def do_not_reverse_lookup = !BasicSocket.__reverse_lookup

    def do_not_reverse_lookup=(setting)
      BasicSocket.__reverse_lookup = !setting
    end

    attr_accessor :__reverse_lookup

    def for_fd(fd)
      Primitive.descriptor_flags(fd)
      allocate.__attach(fd)
    end
  end

  def __attach(fd)
    @reverse_lookup = BasicSocket.__reverse_lookup
    Primitive.socket_attach(self, fd)
  end

  def do_not_reverse_lookup = !@reverse_lookup

  def do_not_reverse_lookup=(setting)
    @reverse_lookup = !setting
  end

  def __integer_option(name) = Primitive.socket_option(self, Socket::SOL_SOCKET, name).unpack1("i")
  def __family = __integer_option(Socket::SO_DOMAIN)
  def __type = __integer_option(Socket::SO_TYPE)
  def __addrinfo(address) = Addrinfo.allocate.__fill(address, address.unpack1("S") || 0, __type, 0)
  def __packed(address) = Primitive.is_a(address, Addrinfo) ? address.to_sockaddr : Primitive.implicit_string(address)
  def __check_call(errno) = errno == 0 ? 0 : raise(SystemCallError.new(yield, errno))

  def __would_block(exception, direction, call)
    Primitive.boolean_option(exception, :exception)
    return direction unless exception

    raise direction == :wait_readable ? IO::EAGAINWaitReadable : IO::EAGAINWaitWritable, "#{call} would block"
  end

  # In these two, the block names the address for an error.
  def __bind(address) = __check_call(Primitive.socket_aim(self, address, false)) { "bind(2) for #{yield}" }

  def __connect(address, limit = timeout)
    # A Unix server's queue is full, and there is no event for its having room.
    sleep 0.001 while (errno = Primitive.socket_aim(self, address, true)) == Errno::EAGAIN::Errno && __family == Socket::AF_UNIX
    if errno == Errno::EINPROGRESS::Errno
      raise IO::TimeoutError, "user specified timeout for #{yield}" unless wait_writable(limit)

      errno = __integer_option(Socket::SO_ERROR)
    end
    __check_call(errno) { "connect(2) for #{yield}" }
  end

  def __accept(type) = type.allocate.__attach(Primitive.socket_accept(self, true)[0])

  def __accept_nonblock(exception)
    accepted = Primitive.socket_accept(self, false)
    accepted ? yield(*accepted) : __would_block(exception, :wait_readable, "accept(2)")
  end

  def local_address = __addrinfo(getsockname)
  def remote_address = __addrinfo(getpeername)
  def getpeereid = Primitive.socket_option(self, Socket::SOL_SOCKET, Socket::SO_PEERCRED).unpack("x4I2")

  def connect_address
    address = local_address
    raise SocketError, "unbound Unix socket" if address.unix? && address.unix_path.empty?
    return address unless address.ip?
    raise SocketError, "unbound IP socket" if address.ip_port == 0

    loopback = { "0.0.0.0" => "127.0.0.1", "::" => "::1", "::ffff:0.0.0.0" => "::1" }[address.ip_address]
    loopback ? __addrinfo(Socket.sockaddr_in(address.ip_port, loopback)) : address
  end

  def getsockopt(level, name)
    family, level, name = Socket.__option_numbers(__family, level, name)
    Socket::Option.new(family, level, name, Primitive.socket_option(self, level, name))
  end

  def setsockopt(*arguments)
    if arguments.size == 1
      raise TypeError, "wrong number of arguments (given 1, expected 3)" unless (option = arguments[0]).is_a?(Socket::Option)

      arguments = [option.level, option.optname, option.data]
    end
    raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 3)" if arguments.size != 3

    _, level, name = Socket.__option_numbers(__family, arguments[0], arguments[1])
    value = { true => 1, false => 0 }.fetch(arguments[2], arguments[2])
    Primitive.socket_set_option(self, level, name, Primitive.is_integer(value) ? [value].pack("i") : value)
  end

  def shutdown(how = nil)
    how = how.nil? ? Socket::SHUT_RDWR : Socket.__number(how, "how argument", "SHUT_")
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless how.between?(0, 2)

    __check_call(Primitive.socket_shutdown(self, how)) { "shutdown(2)" }
  end

  def close_read = __close_half(Socket::SHUT_RD, :READABLE, :WRITABLE)
  def close_write = __close_half(Socket::SHUT_WR, :WRITABLE, :READABLE)

  def __close_half(how, half, other)
    Primitive.socket_shutdown(self, how)
    Primitive.io_has(self, other) ? Primitive.io_set(self, half, false) : close
  end

  def __send(message, flags, address, controls = "")
    Primitive.socket_send(self, message, flags || 0, address ? __packed(address) : "", controls)
  end

  def send(message, flags = nil, address = nil)
    __send(message, flags, address) || __would_block(true, :wait_writable, "sendto(2)")
  end

  def sendmsg(message, flags = 0, address = nil, *controls)
    __send(message, flags, address, Socket::AncillaryData.__pack(self, controls)) ||
      __would_block(true, :wait_writable, "sendmsg(2)")
  end

  def sendmsg_nonblock(message, flags = 0, address = nil, *controls, exception: true)
    __send(message, (flags || 0) | Socket::MSG_DONTWAIT, address, Socket::AncillaryData.__pack(self, controls)) ||
      __would_block(exception, :wait_writable, "sendmsg(2)")
  end

  # Yields the data, the sender, the flags and the control messages. At the end of a stream it answers nil.
  def __receive(length, flags, buffer, exception = true, control_room = 0)
    flags = flags ? Primitive.to_index(flags) : 0
    buffer &&= Primitive.implicit_string(buffer)
    data, *rest = Primitive.socket_receive(self, length, flags, control_room)
    return __would_block(exception, :wait_readable, "recvfrom(2)") unless data

    while flags & (Socket::MSG_WAITALL | Socket::MSG_PEEK) == Socket::MSG_WAITALL && __is_short?(data, length)
      more, = Primitive.socket_receive(self, length - data.bytesize, flags, 0)
      more.nil? || more.empty? ? break : data << more
    end
    data = buffer.replace(data.force_encoding(buffer.encoding)) if buffer
    yield data, *rest unless data.empty? && length != 0 && __type != Socket::SOCK_DGRAM
  end

  def __is_short?(data, length) = data.bytesize.between?(1, length - 1) && __type == Socket::SOCK_STREAM
  def __at_once(flags) = (flags ? Primitive.to_index(flags) : 0) | Socket::MSG_DONTWAIT
  def recv(length, flags = nil, buffer = nil) = __receive(length, flags, buffer) { |data| data }

  def recv_nonblock(length, flags = 0, buffer = nil, exception: true)
    __receive(length, __at_once(flags), buffer, exception) { |data| data }
  end

  def recvmsg(length = nil, flags = 0, control_room = nil, scm_rights: false)
    __receive_message(length, flags, control_room, scm_rights, true)
  end

  def recvmsg_nonblock(length = nil, flags = 0, control_room = nil, scm_rights: false, exception: true)
    __receive_message(length, __at_once(flags), control_room, scm_rights, exception)
  end

  # Without a length, there is room for all that the socket can hold.
  def __receive_message(length, flags, control_room, keeps_rights, exception)
    length ||= __integer_option(Socket::SO_RCVBUF)
    __receive(length, flags, nil, exception, control_room || 4096) do |data, sender, result_flags, controls|
      [data, __addrinfo(sender), result_flags, *Socket::AncillaryData.__unpack(__family, controls, keeps_rights)]
    end
  end
end
