# A client against a server on loopback: keep-alive, a form, and a chunked, compressed body.
require "net/http"

server = TCPServer.new("127.0.0.1", 0)
serving = Thread.new do
  socket = server.accept
  while (head = socket.gets("\r\n\r\n"))
    body = Zlib.gzip("#{head.lines.first.chomp} #{socket.read(head[/^Content-Length: (\d+)/i, 1].to_i)}")
    socket.write "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n#{body.bytesize.to_s(16)}\r\n", body, "\r\n0\r\n\r\n"
  end
end
Net::HTTP.start("127.0.0.1", server.addr[1], nil) do |http|
  form = Net::HTTP::Post.new("/form").tap { |request| request.set_form_data(name: "Ada L") }
  [http.get("/page?x=1"), http.request(form)].each { |response| p [response.class, response.code, response.body] }
end
serving.join
