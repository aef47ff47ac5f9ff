# Hash and Set.

expressions <<~'RUBY'
  by_int.dup
  by_name.dup
  by_name.to_a
  by_name.dup.delete_if { |k, v| v.odd? }
  by_symbol.dup.transform_keys!(&:name)
  by_name.sum { |k, v| v }
  by_name.each_slice(2).to_a
  by_name.except("name_1", "name_2")
  names.sum { by_name[_1] }
  h = {}; names.each { h[_1] = 1 }; h
  h = Hash.new(0); words.each { h[_1] += 1 }; h
  h = by_int.dup; h.shift until h.empty?; h
  by_name.inspect
  copy = by_name.dup |> by_name <= copy
  records.map { _1.values_at(:id, :name) }
  Set.new(ints)
  evens | thirds
  evens & thirds
  (evens ^ thirds).size
  evens <= evens | thirds
  evens.to_a
  evens.sum
  evens.dup.merge(ints)
  evens.divide { _1 % 3 }
  evens.flatten
  by_int.select { |_, value| value > 0 }
RUBY
