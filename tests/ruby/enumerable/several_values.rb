# When `each` yields several values, some methods pass them on and others pack them.
source = Enumerator.new { |out| out.yield(1, 2); out.yield; out.yield(3) }
p [source.to_a, source.map { |first| first }, source.select { |all| all == [1, 2] }, source.each_with_index.to_a]  # prints: [[[1, 2], nil, 3], [1, nil, 3], [[1, 2]], [[[1, 2], 0], [nil, 1], [3, 2]]]
p [source.take_while { |first| first == 1 }, source.count { |_, second| second }, source.include?([1, 2])]  # prints: [[[1, 2]], 1, true]
p [source.next_values, source.next_values, source.next]  # prints: [[1, 2], [], 3]
