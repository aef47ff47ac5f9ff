# The sockets of one protocol each: TCP, UDP and Unix.
class IPSocket < BasicSocket
  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  def __endpoint(address, reverse_lookup = nil) = __addrinfo(address).__to_array(reverse_lookup, @reverse_lookup)
  def __sender(address) = (__endpoint(address) unless address.empty?)
  def __describe(host, port) = "#{host.inspect} port #{port.inspect}"
  def addr(reverse_lookup = nil) = __endpoint(getsockname, reverse_lookup)
  def peeraddr(reverse_lookup = nil) = __endpoint(getpeername, reverse_lookup)
  def recvfrom(length, flags = nil, buffer = nil) = __receive(length, flags, buffer) { |data, from| [data, __sender(from)] }

  def inspect
    return super if !Primitive.io_has(self, :INITIALIZED) || closed?

    family, port, host = addr(false)
    "#{super.chop}, #{family}, #{host}, #{port}>"
  end
end

class TCPSocket < IPSocket
  def self.gethostbyname(host) = Socket.__host_entry(host, &:ip_address)

  def initialize(host, port, local_host = nil, local_port = nil, resolv_timeout: nil, connect_timeout: nil,
                 open_timeout: nil, fast_fallback: true)
    Socket.__dial(host, port, local_host, local_port, resolv_timeout, connect_timeout, open_timeout) do |remote, local, limit|
      __start(remote) do
        __bind(local.to_sockaddr) { __describe(local_host, local_port) } if local
        __connect(remote.to_sockaddr, limit) { __describe(host, port) }
      end
    end
  end

  def __start(address, &) = Socket.__prepare(__attach(Primitive.socket_open(address.afamily, Socket::SOCK_STREAM, 0)), &)
end

class TCPServer < TCPSocket
  def initialize(host = nil, port)
    port = 0 if port.nil? || port == ""
    Socket.__first_success(Addrinfo.getaddrinfo(host, port, nil, :STREAM, nil, Socket::AI_PASSIVE)) do |address|
      __start(address) do
        setsockopt(Socket::SOL_SOCKET, Socket::SO_REUSEADDR, 1)
        __bind(address.to_sockaddr) { __describe(host, port) }
        listen(Socket::SOMAXCONN)
      end
    end
  end

  def accept = __accept(TCPSocket)
  def accept_nonblock(exception: true) = __accept_nonblock(exception) { |fd| TCPSocket.allocate.__attach(fd) }
  def sysaccept = Primitive.socket_accept(self, true)[0]
  def listen(backlog) = Primitive.socket_listen(self, backlog)
end

class UDPSocket < IPSocket
  def initialize(family = Socket::AF_INET)
    __attach(Primitive.socket_open(Socket.__family(family), Socket::SOCK_DGRAM, 0))
  end

  def __try(host, port)
    Socket.__first_success(Addrinfo.getaddrinfo(host, port, __family, :DGRAM)) { |address| yield address.to_sockaddr }
  end

  def bind(host, port) = __try(host, port) { |address| __bind(address) { __describe(host, port) } }
  def connect(host, port) = __try(host, port) { |address| __connect(address) { __describe(host, port) } }

  def send(message, flags = nil, *destination)
    destination.size == 2 ? __try(*destination) { |address| super(message, flags, address) } : super
  end

  def recvfrom_nonblock(length, flags = 0, buffer = nil, exception: true)
    __receive(length, __at_once(flags), buffer, exception) { |data, from| [data, __sender(from)] }
  end
end

class UNIXSocket < BasicSocket
  class << self
    def pair(type = :STREAM, protocol = 0, &) = Socket.__pair(self, Socket::AF_UNIX, type, protocol, &)
    alias socketpair pair
  end

  def initialize(path)
    __start(path) { |address| __connect(address) { path } }
  end

  def __start(path)
    address = Socket.sockaddr_un(Primitive.is_string(path) && path.start_with?("\0") ? path : Primitive.to_path(path))
    Socket.__prepare(__attach(Primitive.socket_open(Socket::AF_UNIX, Socket::SOCK_STREAM, 0))) { yield address }
  end

  def __endpoint(address) = ["AF_UNIX", address.empty? ? "" : Socket.unpack_sockaddr_un(address)]
  def addr = __endpoint(getsockname)
  def peeraddr = __endpoint(getpeername)
  def path = addr[1]
  def inspect = "#<#{self.class}:#{closed? ? '(closed)' : (path.empty? ? "fd #{fileno}" : path)}>"
  def recvfrom(length, flags = nil, buffer = nil) = __receive(length, flags, buffer) { |data, from| [data, __endpoint(from)] }

  def send_io(io)
    fd = io.respond_to?(:to_io) ? io.to_io.fileno : (io.respond_to?(:fileno) ? io.fileno : Integer.try_convert(io))
    raise TypeError, "neither IO nor file descriptor" unless fd

    sendmsg("\0", 0, nil, Socket::AncillaryData.int(:UNIX, :SOCKET, :RIGHTS, fd))
    nil
  end

  def recv_io(type = IO, mode = nil)
    controls = __receive(1, 0, nil, true, 24) { |*, packed| packed }
    level, kind, fd = controls.unpack("x8i3") if controls && controls.bytesize >= 20
    raise SocketError, "file descriptor was not passed" unless level == Socket::SOL_SOCKET && kind == Socket::SCM_RIGHTS

    type ? type.for_fd(fd, *mode) : fd
  end
end

class UNIXServer < UNIXSocket
  def initialize(path)
    __start(path) do |address|
      __bind(address) { path }
      listen(Socket::SOMAXCONN)
    end
  end

  def accept = __accept(UNIXSocket)
  def accept_nonblock(exception: true) = __accept_nonblock(exception) { |fd| UNIXSocket.allocate.__attach(fd) }
  def sysaccept = Primitive.socket_accept(self, true)[0]
  def listen(backlog) = Primitive.socket_listen(self, backlog)
end
