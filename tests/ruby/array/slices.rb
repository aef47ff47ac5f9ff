# Reading and writing by index, count and Range.
list = [0, 1, 2, 3, 4]
p [list[5], list[5, 1], list[6, 1], list[-2..], list[..-4], list[1...1], list[-6..], list[1.9]]  # prints: [nil, [], nil, [3, 4], [0, 1], [], nil, 1]
p [list[(0..).step(2)], list[(-1..0).step(-2)], list.values_at(0, -1, 3..6)]  # prints: [[0, 2, 4], [4, 2, 0], [0, 4, 3, 4, nil, nil]]
p [list.first(2), list.last(9), list.take(1), list.drop(4), list.rotate(-1), list.dig(0)]  # prints: [[0, 1], [0, 1, 2, 3, 4], [0], [4], [4, 0, 1, 2, 3], 0]
list[(7..).step(2)]  # raises: RangeError: ((7..).step(2)) out of range
list.first(-1)  # raises: ArgumentError: negative array size
list.fetch(9)  # raises: IndexError: index 9 outside of array bounds: -5...5
list[-9] = 1  # raises: IndexError: index -9 too small for array; minimum: -5
list[-9..1] = 1  # raises: RangeError: -9..1 out of range
list[2**62] = 1  # raises: IndexError: index 4611686018427387904 too big
list[1..2] = [:a, :b, :c]
list[8, 0] = list
p list  # prints: [0, :a, :b, :c, 3, 4, nil, nil, 0, :a, :b, :c, 3, 4]
p [list.slice!(2, 6), list.delete(nil), list.delete_at(-1), list.insert(-2, :x), list.pop(2), list.shift(2)]  # prints: [[:b, :c, 3, 4, nil, nil], nil, 4, [0, :a, :b, :c], [:x, 3], [0, :a]]
p [[1, 2].fill(9, 3, 1), [1, 2, 3].fill(1..) { it * 10 }, Array.new(2) { it }, Array.new(2, :a), [1, 2] * 3]  # prints: [[1, 2, nil, 9], [1, 10, 20], [0, 1], [:a, :a], [1, 2, 1, 2, 1, 2]]
Array.new(2**62)  # raises: ArgumentError: array size too big
[1].freeze << 2  # raises: FrozenError: can't modify frozen Array: [1]
