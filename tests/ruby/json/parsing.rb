# JSON.parse, its options and its complaints.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

require "json"

p JSON.parse('{"a": [1, -2.5, 1e2, 12345678901234567890123, true, null], "b": {"": "\\n\\u00e9\\ud83d\\ude00"}, "a2": {}} // end')
p JSON.parse('[{"k": 1, "k": 2}, {"k": 3}]', symbolize_names: true), JSON.parse('["a"]', freeze: true)[0].frozen?
p JSON.parse("[NaN, 1,]", allow_nan: true, allow_trailing_comma: true), JSON.parse("[0.1]", decimal_class: String), JSON.load("")
p JSON.parse("#{'[' * 5000}#{']' * 5000}", max_nesting: false).size
["", "[1,]", "{a: 1}", "[1 2]", "01", '"abc', '"\\ud800"', "[1] x", "#{'[' * 101}1"].each { |text| show { JSON.parse(text) } }
