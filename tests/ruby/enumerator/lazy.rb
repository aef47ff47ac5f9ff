# A lazy chain does no more work than its result needs.
seen = []
chain = (1..).lazy.map { seen << it; it * it }.select(&:even?).take(2)
p [chain.to_a, seen, chain.first]  # prints: [[4, 16], [1, 2, 3, 4, 1, 2], 4]
p chain  # prints: #<Enumerator::Lazy: #<Enumerator::Lazy: #<Enumerator::Lazy: #<Enumerator::Lazy: 1..>:map>:select>:take(2)>
numbers = (1..).lazy
p [numbers.drop(2).flat_map { [it, it] }.uniq.first(2), numbers.zip(4..5).first(3), numbers.with_index.first(1)]  # prints: [[3, 4], [[1, 4], [2, 5], [3, nil]], [[1, 0]]]
p [numbers.take_while { it < 3 }.eager.class, numbers.take(3).size, numbers.each_slice(2).map(&:sum).first(2)]  # prints: [Enumerator, 3, [3, 7]]
numbers.map  # raises: ArgumentError: tried to call lazy map without a block
