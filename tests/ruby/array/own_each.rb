# The methods that Array takes from Enumerable obey a program's own `each`; its own methods do not.
class Backwards < Array
  def each(&) = reverse_each(&)
end
list = Backwards[1, 2, 3]
p [list.each_with_index.to_a, list.inject { |a, b| a * 10 + b }, list.each_slice(2).to_a, list.map { it }, list.inject(:-)]  # prints: [[[3, 0], [2, 1], [1, 2]], 321, [[3, 2], [1]], [1, 2, 3], 0]
single = [1, 2]
def single.each = yield(7)
p [single.group_by(&:odd?), single.tally, single.sum]  # prints: [{true => [7]}, {7 => 1}, 3]
range = Class.new(Range) { def each = yield(5) }.new(1, 3)
p [range.map { it }, range.to_a]  # prints: [[5], [5]]
