# TCP and Unix streams, on sockets that this test opens itself.
require "socket"

def failure = yield rescue puts("#{$!.class}: #{$!.message.sub(/(port |:)\d+/, '\1N')}")

server = TCPServer.new("127.0.0.1", 0)
port = server.addr[1]
p server.addr.values_at(0, 2, 3), server.accept_nonblock(exception: false), server.getsockopt(:SOCKET, :REUSEADDR).bool
echo = Thread.new { 3.times { server.accept.then { |peer| peer.write(peer.read.upcase) && peer.close } } }

TCPSocket.open("127.0.0.1", port, connect_timeout: 5) do |client|
  client.setsockopt(Socket::IPPROTO_TCP, Socket::TCP_NODELAY, true)
  p client.getsockopt(:TCP, :NODELAY), client.peeraddr[1] == port, client.sync, client.read_nonblock(1, exception: false)
  client.puts "één", "two"
  client.close_write
  p client.gets, client.read, client.recv(1)
end
p Socket.tcp("127.0.0.1", port) { |client| (client << "x" * 1_000_000).shutdown(:WR) && client.read.count("X") }
client = Socket.new(:INET, :STREAM)
client.wait_writable if client.connect_nonblock(server.connect_address, exception: false) == :wait_writable
p client.send("ping", 0), client.shutdown(:WR), client.recv(2, Socket::MSG_PEEK), client.recv(9, Socket::MSG_WAITALL)
echo.join

failure { TCPServer.new("127.0.0.1", port) }
failure { server.accept_nonblock }
waiter = Thread.new { failure { server.accept } }
Thread.pass until waiter.stop?
server.close
waiter.join
Addrinfo.tcp("127.0.0.1", 0).bind { |deaf| failure { TCPSocket.new("127.0.0.1", deaf.local_address.ip_port) } }

name = "\0rutile-test-#{Process.pid}"
UNIXServer.open(name) do |listener|
  near = UNIXSocket.new(name)
  far = listener.accept
  p far.class, listener.path == name, near.addr, far.getpeereid == [Process.euid, Process.egid]
  IO.pipe do |reader, writer|
    near.send_io(writer)
    far.recv_io.tap { |copy| copy.write("through") }.close
    near.sendmsg("m", 0, nil, Socket::AncillaryData.unix_rights(reader))
    data, _, _, control = far.recvmsg(scm_rights: true)
    p data, control.cmsg_is?(:SOCKET, :RIGHTS), control.unix_rights[0].readpartial(9)
  end
  p near.dup.tap(&:close).inspect.end_with?("(closed)>")
  far.timeout = 0.01
  failure { far.read(1) }
end
