# JSON.generate and its relatives, with objects that write themselves.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

require "json"

Point = Struct.new(:x, :y) do
  def to_json(*arguments) = { x: x, y: y }.to_json(*arguments)
end
document = { "a" => [1, 2.5, 1e20, nil], b: { 1 => :c, d: [] }, "e\n\"é" => Point.new(1, [2]), f: 1..2 }
puts JSON.generate(document), JSON.pretty_generate(document), document.to_json == JSON.dump(document)
puts JSON.generate("é😀/", ascii_only: true, script_safe: true)
show { JSON.generate(Float::NAN) }
show { JSON.generate("\xFF") }
show { JSON.generate([Object.new], strict: true) }
show { JSON.generate({ a: 1, "a" => 2 }, allow_duplicate_key: false) }
show { JSON.generate([].tap { |list| list << list }) }
