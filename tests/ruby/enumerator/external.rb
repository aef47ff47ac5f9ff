# Sizes, `inspect`, and walking an Enumerator from outside.
letters = %w[a b].each
p [letters.next, letters.peek, letters.next, loop { letters.next }, letters.rewind.next]  # prints: ["a", "b", "b", ["a", "b"], "a"]
[].each.next  # raises: StopIteration: iteration reached an end
mapper = [1, 2].map
p(loop { mapper.feed(mapper.next * 10) })  # prints: [10, 20]
p [[1, 2, 3].each_slice(2), 3.times.with_index(1), [1].to_enum(:first, 1, a: 2), [1].each + [2]]  # prints: [#<Enumerator: [1, 2, 3]:each_slice(2)>, #<Enumerator: #<Enumerator: 3:times>:with_index(1)>, #<Enumerator: [1]:first(1, a: 2)>, #<Enumerator::Chain: [#<Enumerator: [1]:each>, [2]]>]
p [[1, 2, 3].each_cons(2).size, [1].cycle.size, [1].to_enum { 9 }.size, Enumerator.new { it << 1 }.size]  # prints: [2, Infinity, 9, nil]
p [Enumerator.produce(1) { it * 2 }.take(4), Enumerator.product([1, 2], [3]).to_a, %w[a b].map.with_index(1) { |*all| all }]  # prints: [[1, 2, 4, 8], [[1, 3], [2, 3]], [["a", 1], ["b", 2]]]
