require "addressable/template"
require "addressable/uri"

uri = Addressable::URI.parse("HTTP://www.bücher.example.co.uk:80/a/../b c?q=1&r=é#top")
p uri.normalize.to_s, uri.domain, uri.query_values, uri.join("../x").to_s
template = Addressable::Template.new("http://example.org/{user}{/path*}{?q}")
p template.expand(user: "Zoë", path: %w[a b], q: "x y").to_s, template.extract("http://example.org/ada/c/d?q=1")
