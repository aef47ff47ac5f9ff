# Addrinfo: a packed address, with the kind of socket that it is for.
class Addrinfo
  class << self
    def __find(host, service, *hints)
      host = Primitive.is_integer(host) ? [host].pack("N").bytes.join(".") : host && Primitive.implicit_string(host)
      host = { "" => "0.0.0.0", "<any>" => "0.0.0.0", "<broadcast>" => "255.255.255.255" }.fetch(host, host)
      service = Primitive.is_integer(service) ? service.to_s : service && Primitive.implicit_string(service)
      Primitive.socket_find(host, service, hints).map { |fields| allocate.__fill(*fields).__asked_as(host, service) }
    end

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      arguments = [host, service, Socket.__family(family), Socket.__type(type), protocol || 0, flags || 0]
      timeout ? __find_within(timeout, arguments) : __find(*arguments)
    end

    def __find_within(seconds, arguments)
      thread = Thread.new do
        __find(*arguments)
      rescue StandardError => e
        e
      end
      raise IO::TimeoutError, "user specified timeout for #{arguments[0]}:#{arguments[1]}" unless thread.join(seconds)

      thread.value.is_a?(Exception) ? raise(thread.value) : thread.value
    ensure
      thread&.kill
    end

    def foreach(*arguments, **options, &) = getaddrinfo(*arguments, **options).each(&)
    def tcp(host, port) = __find(host, port, Socket::AF_UNSPEC, Socket::SOCK_STREAM, Socket::IPPROTO_TCP, 0)[0]
    def udp(host, port) = __find(host, port, Socket::AF_UNSPEC, Socket::SOCK_DGRAM, Socket::IPPROTO_UDP, 0)[0]
    def unix(path, type = :STREAM) = new(Socket.sockaddr_un(path), :UNIX, type)

    def ip(host)
      found = __find(host, nil, Socket::AF_UNSPEC, 0, 0, 0)[0]
      found.__fill(found.to_sockaddr, found.pfamily, 0, 0)
    end
  end

  attr_reader :pfamily, :socktype, :protocol, :canonname

  def initialize(address, family = nil, type = nil, protocol = nil)
    family = Socket.__family(family)
    if Primitive.is_array(address)
      kind = Socket.__family(Primitive.implicit_string(address[0]))
      family = kind if family == Socket::PF_UNSPEC && kind != Socket::AF_UNIX
      address = kind == Socket::AF_UNIX ? Socket.sockaddr_un(address[1]) : __from_array(address, family)
    end
    __fill(Primitive.implicit_string(address).b, family, Socket.__type(type), Primitive.to_index(protocol || 0))
  end

  def __from_array((_, port, name, number), family)
    port = Primitive.to_index(port)
    @name = name if name && name != number
    Addrinfo.__find(Primitive.implicit_string(number), port, family, Socket::SOCK_DGRAM, 0, Socket::AI_NUMERICHOST)[0].to_sockaddr
  end

  def __fill(address, family, type, protocol, canonical_name = nil)
    @address = address
    @pfamily = family
    @socktype = type
    @protocol = protocol
    @canonname = canonical_name.freeze
    self
  end

  def __asked_as(host, service)
    @host = host
    @service = service
    self
  end

  def to_sockaddr = @address.dup
  alias to_s to_sockaddr
  def afamily = @address.unpack1("S") || Socket::AF_UNSPEC
  def ip? = Socket.__is_ip?(afamily)
  def ipv4? = afamily == Socket::AF_INET
  def ipv6? = afamily == Socket::AF_INET6
  def unix? = afamily == Socket::AF_UNIX
  def getnameinfo(flags = nil) = Primitive.socket_names(@address, (flags || 0) | (@socktype == Socket::SOCK_DGRAM ? Socket::NI_DGRAM : 0))
  def __need_ip = ip? || raise(SocketError, "need IPv4 or IPv6 address")
  def ip_address = __need_ip && getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV)[0]
  def ip_port = __need_ip && @address.unpack1("x2n")
  def ip_unpack = [ip_address, ip_port]
  def __ip_bytes = ipv4? ? @address[4, 4] : @address[8, 16]

  def unix_path
    raise SocketError, "need AF_UNIX address" unless unix?

    (@address[2] == "\0" ? @address[2..] : @address.unpack1("x2Z*")).force_encoding(Encoding.find("filesystem"))
  end

  def __to_array(reverse_lookup, by_default)
    choices = { nil => by_default, true => true, hostname: true, false => false, numeric: false }
    looks_up = choices.fetch(reverse_lookup) { raise ArgumentError, "invalid reverse_lookup flag: #{reverse_lookup.inspect}" }
    ["AF_#{Socket.__name(afamily, 'AF_')}", ip_port, looks_up ? getnameinfo(Socket::NI_NUMERICSERV)[0] : ip_address, ip_address]
  end

  def __ipv4_in?(network, bits) = ipv4? && @address.unpack1("x4N") >> (32 - bits) == network >> (32 - bits)
  def __ipv6_number = ipv6? ? __ip_bytes.unpack1("H*").hex : -1
  def __ipv6_scope?(scope) = ipv6_multicast? && __ipv6_number[112, 4] == scope
  def ipv4_private? = __ipv4_in?(0x0a00_0000, 8) || __ipv4_in?(0xac10_0000, 12) || __ipv4_in?(0xc0a8_0000, 16)
  def ipv4_loopback? = __ipv4_in?(0x7f00_0000, 8)
  def ipv4_multicast? = __ipv4_in?(0xe000_0000, 4)
  def ipv6_unspecified? = __ipv6_number == 0
  def ipv6_loopback? = __ipv6_number == 1
  def ipv6_multicast? = __ipv6_number >> 120 == 0xff
  def ipv6_linklocal? = __ipv6_number >> 118 == 0xfe80 >> 6
  def ipv6_sitelocal? = __ipv6_number >> 118 == 0xfec0 >> 6
  def ipv6_unique_local? = __ipv6_number >> 121 == 0xfc >> 1
  def ipv6_v4mapped? = __ipv6_number >> 32 == 0xffff
  def ipv6_v4compat? = __ipv6_number.between?(2, 0xffff_ffff)
  def ipv6_mc_nodelocal? = __ipv6_scope?(1)
  def ipv6_mc_linklocal? = __ipv6_scope?(2)
  def ipv6_mc_sitelocal? = __ipv6_scope?(5)
  def ipv6_mc_orglocal? = __ipv6_scope?(8)
  def ipv6_mc_global? = __ipv6_scope?(14)

  def ipv6_to_ipv4
    Addrinfo.new([Socket::AF_INET, @address[20, 4]].pack("Sx2a4x8"), :INET, @socktype, @protocol) if ipv6_v4mapped? || ipv6_v4compat?
  end

  def inspect_sockaddr
    return "empty-sockaddr" if @address.empty?
    return ip_port == 0 ? ip_address : "#{ipv6? ? "[#{ip_address}]" : ip_address}:#{ip_port}" if ip?
    return afamily == Socket::AF_UNSPEC ? "UNSPEC" : "#{Socket.__name(afamily, 'AF_')} address format unknown" unless unix?

    path = unix_path.b
    return "empty-path-AF_UNIX-sockaddr" if path.empty?
    return "UNIX #{path.bytesize} bytes:#{path.unpack1('H*').scan(/../).join(':')}" if path.match?(/[^!-~]/n)

    path.start_with?("/") ? unix_path : "UNIX #{unix_path}"
  end

  def __protocol_name = (Socket.__name(@protocol, "IPPROTO_") if Socket.__is_ip?(@pfamily) && @protocol != 0)

  def __kind
    usual = { Socket::SOCK_STREAM => "TCP", Socket::SOCK_DGRAM => "UDP" }[@socktype] if Socket.__is_ip?(@pfamily)
    return [usual] if usual && (@protocol == 0 || __protocol_name == usual)

    [("SOCK_#{Socket.__name(@socktype, 'SOCK_') || @socktype}" if @socktype != 0),
     (__protocol_name || "UNKNOWN_PROTOCOL(#{@protocol})" if @protocol != 0)]
  end

  def inspect
    asked = @name || [(@host if @host && @host != ip_address), (@service if @service && @service != ip_port.to_s)].join(":").chomp(":")
    family = "PF_#{Socket.__name(@pfamily, 'PF_')}" if @pfamily != Socket::PF_UNSPEC && @pfamily != afamily
    "#<#{self.class}: #{[inspect_sockaddr, family, *__kind, @canonname, ("(#{asked})" unless asked.empty?)].compact.join(' ')}>"
  end

  def marshal_dump
    ["AF_#{Socket.__name(afamily, 'AF_')}", unix? ? unix_path : ip_unpack.map(&:to_s), "PF_#{Socket.__name(@pfamily, 'PF_')}",
     @socktype == 0 ? 0 : "SOCK_#{Socket.__name(@socktype, 'SOCK_')}", @protocol == 0 ? 0 : "IPPROTO_#{__protocol_name}", @canonname, @name]
  end

  def marshal_load((kind, address, family, type, protocol, canonical_name, name))
    address = kind == "AF_UNIX" ? [kind, address] : [kind, address[1].to_i, name, address[0]]
    initialize(address, family, type, Socket.__number(protocol, "protocol", "IPPROTO_"))
    @canonname = canonical_name
    self
  end

  def family_addrinfo(*arguments)
    raise ArgumentError, "no address specified" if arguments.empty?

    if Primitive.is_a((other = arguments[0]), Addrinfo)
      raise ArgumentError, "too many arguments" if arguments.size > 1
      raise ArgumentError, "Addrinfo type mismatch" if other.pfamily != @pfamily || other.socktype != @socktype

      other
    elsif ip?
      raise ArgumentError, "IP address needs host and port but #{arguments.size} arguments given" if arguments.size != 2

      Addrinfo.getaddrinfo(*arguments, @pfamily, @socktype, @protocol)[0]
    else
      raise ArgumentError, "UNIX socket needs single path argument but #{arguments.size} arguments given" if arguments.size != 1

      Addrinfo.unix(arguments[0])
    end
  end

  def __socket
    Socket.__prepare(Socket.new(@pfamily, @socktype, @protocol)) do |socket|
      socket.ipv6only! if ipv6?
      yield socket
    end
  end

  def __connect(local, limit)
    __socket do |socket|
      socket.bind(local) if local
      socket.__connect(@address, limit) { inspect_sockaddr }
    end
  end

  def __bind
    __socket do |socket|
      socket.setsockopt(:SOCKET, :REUSEADDR, 1) unless unix?
      socket.bind(self)
      yield socket if block_given?
    end
  end

  def connect(timeout: nil, &block) = Socket.__lend(__connect(nil, timeout), &block)
  def connect_from(*local, timeout: nil, &block) = Socket.__lend(__connect(family_addrinfo(*local), timeout), &block)
  def connect_to(*remote, timeout: nil, &block) = Socket.__lend(family_addrinfo(*remote).__connect(self, timeout), &block)
  def bind(&) = Socket.__lend(__bind, &)
  def listen(backlog = Socket::SOMAXCONN, &) = Socket.__lend(__bind { |socket| socket.listen(backlog) }, &)
end
