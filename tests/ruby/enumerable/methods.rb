# Enumerable over a plain `each` agrees with the direct loops of Array and Range.
class Digits
  include Enumerable

  def each = 1.upto(6) { yield it }
end
answers = [Digits.new, 1..6, [*1..6]].map do |list|
  [
    list.map { it * 2 }, list.flat_map { [it, [it]] }, list.filter_map { it if it > 4 }, list.partition(&:odd?),
    list.group_by { it % 3 }, list.to_h { [it, 1] }, list.find(&:even?), list.count(&:odd?), list.inject(:*),
    list.sum { it / 2.0 }, list.min_by { -it }, list.max_by(2) { it }, list.minmax, list.sort_by { -it },
    list.each_cons(2).to_a, list.each_slice(4).to_a, list.zip(7..8), list.uniq { it / 2 }, list.drop_while { it < 5 },
    list.all?(Integer), list.one?(2..2), list.none?, list.each_with_object([]) { |digit, all| all.unshift(digit) }
  ]
end
p answers.uniq.size  # prints: 1
p answers[0].first(12)  # prints: [[2, 4, 6, 8, 10, 12], [1, [1], 2, [2], 3, [3], 4, [4], 5, [5], 6, [6]], [5, 6], [[1, 3, 5], [2, 4, 6]], {1 => [1, 4], 2 => [2, 5], 0 => [3, 6]}, {1 => 1, 2 => 1, 3 => 1, 4 => 1, 5 => 1, 6 => 1}, 2, 3, 720, 10.5, 6, [6, 5]]
p answers[0].drop(12)  # prints: [[1, 6], [6, 5, 4, 3, 2, 1], [[1, 2], [2, 3], [3, 4], [4, 5], [5, 6]], [[1, 2, 3, 4], [5, 6]], [[1, 7], [2, 8], [3, nil], [4, nil], [5, nil], [6, nil]], [1, 2, 4, 6], [5, 6], true, true, false, [6, 5, 4, 3, 2, 1]]
digits = Digits.new
p [digits.chunk { it < 3 }.to_a, digits.slice_when { |_, b| b == 3 }.to_a, digits.slice_after(&:even?).to_a]  # prints: [[[true, [1, 2]], [false, [3, 4, 5, 6]]], [[1, 2], [3, 4, 5, 6]], [[1, 2], [3, 4], [5, 6]]]
p [digits.cycle.first(7), digits.grep(2..3) { -it }, digits.tally.size, digits.find_index(3), digits.reverse_each.first]  # prints: [[1, 2, 3, 4, 5, 6, 1], [-2, -3], 6, 2, 6]
p %w[ab c].grep(/a(.)/) { $1 }  # prints: ["b"]
