require "json"

order = JSON.parse('{"id": 7, "items": [{"name": "th\u00e9", "price": 2.5e0}], "note": null}', symbolize_names: true)
p order
puts JSON.pretty_generate(order), order.to_json, JSON.dump([1, "two", { 3 => :four }])
Point = Struct.new(:x, :y) { def to_json(*) = to_h.to_json(*) }
puts JSON.generate([Point.new(1, 2)])
begin
  JSON.parse("[1, 2")
rescue JSON::ParserError => e
  p e.class
end
