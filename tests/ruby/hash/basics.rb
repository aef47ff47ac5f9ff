# Defaults, order, conversions and `inspect`.
counts = Hash.new { |hash, key| hash[key] = key * 2 }
p [counts[2], counts.fetch(3, :none), counts.fetch(4) { -it }, counts.values_at(5), counts.to_proc[6], counts]  # prints: [4, :none, -4, [10], 12, {2 => 4, 5 => 10, 6 => 12}]
p({ a: 1, "a b": 2, "+": 3, a?: 4, "c" => 5, 6 => nil })  # prints: {a: 1, "a b": 2, "+": 3, a?: 4, "c" => 5, 6 => nil}
{ a: 1 }.fetch(:b)  # raises: KeyError: key not found: :b
sample = { a: 1, b: 2, c: nil }
p [sample.compact, sample.slice(:b, :z), sample.except(:a), sample.invert, sample.key(2), sample.flatten, sample > { a: 1 }]  # prints: [{a: 1, b: 2}, {b: 2}, {b: 2, c: nil}, {1 => :a, 2 => :b, nil => :c}, :b, [:a, 1, :b, 2, :c, nil], true]
p [sample.transform_keys({ a: :z }, &:to_s), sample.transform_values(&:to_s), sample.to_h { |key, value| [value, key] }]  # prints: [{z: 1, "b" => 2, "c" => nil}, {a: "1", b: "2", c: ""}, {1 => :a, 2 => :b, nil => :c}]
p [sample.merge({ a: 5 }, { d: 1 }) { |_, old, new| old + new }, sample.select { |_, value| value }, sample.dup.shift]  # prints: [{a: 6, b: 2, c: nil, d: 1}, {a: 1, b: 2}, [:a, 1]]
p [Hash[1, 2], Hash[[[1], [2, 3]]], { a: { b: [7] } }.dig(:a, :b, 0), { a: 1, b: 2 }.hash == { b: 2, a: 1 }.hash]  # prints: [{1 => 2}, {1 => nil, 2 => 3}, 7, true]
p({ 1 => :a, 2 => :b }.transform_keys!(&:succ))  # prints: {2 => :a, 3 => :b}
same = {}.compare_by_identity
2.times { same[+"key"] = it }
p [same.size, same["key"], same.reject { false }.compare_by_identity?]  # prints: [2, nil, true]
