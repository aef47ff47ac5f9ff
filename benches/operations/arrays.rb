# Array, Enumerable, Enumerator, Lazy, Range and pack. The inputs are in support/expressions.rb.

expressions <<~'RUBY'
  ints.sort
  floats.sort
  names.sort
  ints.sort { |a, b| b <=> a }
  entries.sort_by { [-_1.score, _1.id] }.size
  floats.sort_by { -_1 }
  names.max
  ints.minmax_by { -_1 }
  pairs.uniq
  ints.reverse
  ints.reverse!.size
  pairs.transpose
  ints.first(30).combination(2).to_a
  ints.index(-1)
  words.join(", ")
  records.inspect
  words.hash.class
  copy = ints.dup |> ints == copy
  ints.take(n / 3)
  ints[1..]
  ints[1, n / 4]
  ints[(0..).step(2)]
  ints.dup.fill { _1 }
  ints.dup.delete_if(&:odd?)
  ints.dup.clear
  [].replace(ints)
  a = []; ints.each { a.unshift(_1) }; a
  ints.insert(1, 5); ints.delete_at(1)
  ints.insert(n / 2, 5); ints.delete_at(n / 2)
  ints.sample.class
  ints.sample(n / 2).size
  ints.each_with_index.to_h
  ints.group_by { _1 % 7 }
  ints.find { _1 < 0 }
  ints.all?
  words.grep(/o/)
  ints.lazy.map { _1 * 2 }.select(&:even?).first(n / 2)
  ints.lazy.flat_map { [_1, 1] }.take(n).to_a
  (1..Float::INFINITY).lazy.map { _1 * _1 }.first(n)
  e = ints.each; s = 0; loop { s += e.next }; s
  Enumerator.new { |y| n.times { y << _1 } }.to_a
  ints.pack("N*")
  ints.pack("s>*")
  [binary].pack("m0")
  [binary].pack("m")
  [accented].pack("M")
  s = [binary].pack("m0") |> s.unpack1("m0")
  s = [binary].pack("u") |> s.unpack1("u")
  s = [accented].pack("M") |> s.unpack1("M")
  binary.unpack("C*")
  binary.unpack("N*")
  binary.unpack1("H*")
  binary.unpack1("B*")
  (1..n).to_a
  (1..n).include?(n / 2)
  (1..n).inspect
  (0.0..n).bsearch { _1 * _1 >= 5 }
  n.downto(1).to_a
  ("a".."z").step(2).to_a
  ints.sum(0.0)
  ints.sum(0r)
  ints.union(others, sorted)
  words.sort
  times = ints.map { Time.at(_1).utc } |> times.max
  times = ints.map { Time.at(_1).utc } |> times.max(3)
RUBY
