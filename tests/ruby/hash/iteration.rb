# What a block is given, and what it may do to the Hash.
table = { a: 1, b: 2, c: 3 }
p [table.map { |pair| pair }, table.map { |_, value| value }, table.map(&->(key, _) { key }), table.sum { |_, value| value }]  # prints: [[[:a, 1], [:b, 2], [:c, 3]], [1, 2, 3], [:a, :b, :c], 6]
p [table.min_by { |_, value| -value }, table.each_with_index.to_a.last, table.find { |_, value| value == 2 }, table.count { true }]  # prints: [[:c, 3], [[:c, 3], 2], [:b, 2], 3]
table.each(&->(_key, _value) {})  # raises: ArgumentError: wrong number of arguments (given 1, expected 2)
table.each { table[:d] = 4 }  # raises: RuntimeError: can't add a new key into hash during iteration
table.each { table.rehash }  # raises: RuntimeError: rehash during iteration
p table.each_key { |key| table.delete(:b) if key == :a }  # prints: {a: 1, c: 3}
table.each { break }
table[:e] = 5
p table.delete_if { |_, value| value < 4 }  # prints: {e: 5}
