# Datagrams on loopback, and addresses and options as values. No name server is asked.
require "socket"

def failure = yield rescue puts($!.class)

receiver = UDPSocket.new
receiver.bind("127.0.0.1", 0)
sender = UDPSocket.new
p receiver.recvfrom_nonblock(9, exception: false), sender.send("hello", 0, "127.0.0.1", receiver.addr[1])
data, from = receiver.recvfrom(3)
p data, from.values_at(0, 3), from[1] == sender.addr[1]
sender.connect("127.0.0.1", receiver.addr[1])
Thread.new { sender.write("x" * 9000) && sender.send("", 0) }.join
p receiver.recv(10_000).size, receiver.recv(1, 0, +"old")
Socket.pair(:UNIX, :DGRAM) { |one, other| p one.sendmsg("a"), other.recvmsg.values_at(0, 2), one.local_address }

addresses = [Addrinfo.tcp("127.0.0.1", 80), Addrinfo.udp("::1", 53), Addrinfo.ip("::ffff:127.0.0.2"), Addrinfo.unix("/a/b"),
             Addrinfo.unix("b", :DGRAM), Addrinfo.new(["AF_INET", 1, "name", "127.0.0.1"]), Addrinfo.new(Socket.sockaddr_in(2, ""))]
questions = %i[ip? ipv4? ipv4_loopback? ipv6_loopback? ipv6_v4mapped? ipv6_linklocal? unix?]
addresses.each do |address|
  p address, [address.afamily, address.pfamily, address.socktype, address.protocol], Marshal.load(Marshal.dump(address))
  p questions.select { address.send(_1) }
end
p addresses[2].ipv6_to_ipv4, Socket.unpack_sockaddr_in(Socket.sockaddr_in(8, "::1")), Socket.unpack_sockaddr_un(addresses[3])
p Socket.getaddrinfo("127.0.0.1", 7, :INET, :STREAM), IPSocket.getaddress("127.0.0.1"), Socket.gethostname.class
p Socket.ip_address_list.any?(&:ipv4_loopback?)
p Socket::Option.linger(true, 3), Socket::Option.linger(0, 1).linger, Socket::Option.int(:INET, :TCP, :NODELAY, 4), sender.getsockopt(:SOCKET, :TYPE)

failure { Addrinfo.getaddrinfo("no number", nil, nil, nil, nil, Socket::AI_NUMERICHOST) }
failure { Addrinfo.unix("a" * 200) }
failure { addresses[3].ip_port }
failure { Socket.new(:NOTHING, :STREAM) }
failure { sender.setsockopt(:SOCKET, :NOTHING, 1) }
failure { receiver.recv(-1) }
