# A key of a String subclass is asked for its text, as Active Support needs in order to escape it.
require "json"

Escaped = Class.new(String) do
  def to_s = self
  def to_json(*) = super.gsub("<", "\\u003c")
end
puts JSON.generate(Escaped.new("<") => 1) # prints: {"\u003c":1}
