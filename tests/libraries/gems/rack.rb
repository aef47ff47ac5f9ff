require "rack"

application = Rack::Builder.app do
  use Rack::Lint
  use Rack::ETag
  map("/echo") { run ->(env) { [200, { "Content-Type" => "text/plain" }, [Rack::Request.new(env).params.inspect]] } }
end
client = Rack::MockRequest.new(application)
form = %(--B\r\nContent-Disposition: form-data; name="note"\r\n\r\nhello\r\n--B--\r\n)
[
  client.get("/echo?user[name]=Zo%C3%AB&ids[]=1&ids[]=2"),
  client.post("/echo", input: form, "CONTENT_TYPE" => "multipart/form-data; boundary=B"),
  client.get("/missing")
].each { |response| p [response.status, response["ETag"], response.body] }
