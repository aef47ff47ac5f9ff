# Socket's ready-made clients and servers.
class Socket < BasicSocket
  class UDPSource
    attr_reader :remote_address, :local_address

    def initialize(remote_address, local_address, &reply)
      @remote_address = remote_address
      @local_address = local_address
      @reply = reply
    end

    def reply(message) = @reply.call(message)
    def inspect = "#<#{self.class}: #{@remote_address.inspect_sockaddr} to #{@local_address.inspect_sockaddr}>"
  end

  class << self
    # The setting is kept, but addresses are always tried one after another.
    def tcp_fast_fallback = @fast_fallback != false

    def tcp_fast_fallback=(setting)
      @fast_fallback = setting ? true : false
    end

    # The block's answer for the first address for which it does not fail.
    def __first_success(addresses)
      addresses[..-2].each do |address|
        return yield address
      rescue SystemCallError, IO::TimeoutError
        next
      end
      yield addresses.last
    end

    # Yields each address of the host, the local one to go with it, and the seconds that connecting may take.
    def __dial(host, port, local_host, local_port, resolv_timeout, connect_timeout, open_timeout)
      if open_timeout && (resolv_timeout || connect_timeout)
        raise ArgumentError, "Cannot specify open_timeout along with connect_timeout or resolv_timeout"
      end

      deadline = open_timeout && (Process.clock_gettime(Process::CLOCK_MONOTONIC) + open_timeout)
      remotes = Addrinfo.getaddrinfo(host, port, nil, :STREAM, timeout: open_timeout || resolv_timeout)
      locals = Addrinfo.getaddrinfo(local_host, local_port, nil, :STREAM) if local_host || local_port
      routes = remotes.map { |remote| [remote, locals&.find { |local| local.afamily == remote.afamily }] }
      routes.select!(&:last) if locals
      raise SocketError, "no appropriate local address" if routes.empty?

      __first_success(routes) do |remote, local|
        yield remote, local, deadline ? [deadline - Process.clock_gettime(Process::CLOCK_MONOTONIC), 0].max : connect_timeout
      end
    end

    def tcp(host, port, local_host = nil, local_port = nil, connect_timeout: nil, resolv_timeout: nil, open_timeout: nil,
            fast_fallback: true, &block)
      socket = __dial(host, port, local_host, local_port, resolv_timeout, connect_timeout, open_timeout) do |remote, local, limit|
        remote.__connect(local, limit)
      end
      __lend(socket, &block)
    end

    def unix(path, &) = Addrinfo.unix(path).connect(&)

    # One socket for each address of the host, all on one port.
    def __serve(host, port, type)
      sockets = []
      failure = nil
      Addrinfo.getaddrinfo(host, port, nil, type, nil, AI_PASSIVE).uniq(&:to_sockaddr).each do |address|
        address = address.family_addrinfo(address.ip_address, sockets[0].local_address.ip_port) if sockets[0]
        sockets << (type == :STREAM ? address.listen : address.bind)
      rescue Errno::EAFNOSUPPORT, Errno::EADDRNOTAVAIL => e
        failure = e
      end
      sockets.empty? ? raise(failure) : sockets
    rescue SystemCallError
      sockets.each(&:close)
      raise
    end

    def tcp_server_sockets(host = nil, port, &) = __lend(__serve(host, port, :STREAM), &)
    def udp_server_sockets(host = nil, port, &) = __lend(__serve(host, port, :DGRAM), &)
    def tcp_server_loop(host = nil, port, &block) = tcp_server_sockets(host, port) { |sockets| accept_loop(sockets, &block) }
    def udp_server_loop(host = nil, port, &block) = udp_server_sockets(host, port) { |sockets| udp_server_loop_on(sockets, &block) }
    def unix_server_loop(path, &block) = unix_server_socket(path) { |socket| accept_loop(socket, &block) }
    def udp_server_loop_on(sockets, &block) = loop { udp_server_recv(IO.select(sockets)[0], &block) }

    # Only a socket that this user left behind is replaced.
    def unix_server_socket(path, &block)
      is_file = !path.empty? && !path.start_with?("\0")
      File.unlink(path) if is_file && !File.symlink?(path) && File.socket?(path) && File.owned?(path)
      socket = Addrinfo.unix(path).listen
      begin
        __lend(socket, &block)
      ensure
        File.unlink(path) if block && is_file
      end
    end

    def accept_loop(*sockets)
      sockets.flatten!(1)
      raise ArgumentError, "no sockets" if sockets.empty?

      loop do
        IO.select(sockets)[0].each do |server|
          socket, address = server.accept_nonblock(exception: false)
          yield socket, address unless socket == :wait_readable
        end
      end
    end

    def udp_server_recv(sockets)
      sockets.each do |socket|
        message, sender = socket.recvmsg_nonblock(exception: false)
        next if message == :wait_readable

        yield message, UDPSource.new(sender, socket.local_address) { |reply| socket.send(reply, 0, sender) }
      end
    end
  end
end
