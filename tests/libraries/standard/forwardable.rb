require "delegate"
require "forwardable"

class Line
  extend Forwardable
  def_delegators :@people, :size, :<<, :[], :[]=, :map, :sample
  def_delegator :@people, :shift, :serve
  def initialize = @people = []
end

line = Line.new
line << "Ada" << "Kurt"
line[2] = "Emmy"
p line.serve, line.size, line.map(&:upcase), line[-1], line.sample(0, random: Random.new(1))
p Class.new(SimpleDelegator) { def size = super * 2 }.new([1, 2]).then { |list| [list.size, list.first] }
