require "uri"

uri = URI("https://user@example.org:8443/a/b?q=caf%C3%A9&n=1#top")
p uri, uri.host, uri.port, uri.request_uri, URI.decode_www_form(uri.query)
puts URI.join("http://example.org/a/b/c", "../d?x=1"), URI.encode_www_form(q: "a b&c", n: [1, 2]), URI::HTTP.build(host: "example.org", path: "/x")
begin
  URI("http://bad host")
rescue URI::InvalidURIError => e
  p e.class
end
