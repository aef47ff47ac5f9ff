# The typed loops agree with the general ones, at every length and at the ends of the fixnums.
random = Random.new(5)
pool = [0, 1, -1, 7, 2**62 - 1, -2**62, 2**61, -2**31, 2**32]
agrees = (1..70).all? do |length|
  list = Array.new(length) { pool.sample(random:) }
  list[random.rand(length)] = [2**64, 0.5].sample(random:) if length % 5 == 0
  other = list.sample(length / 2, random:) + [3]
  list.minmax == list.minmax { |a, b| a <=> b } && list.sum == list.sum { it } &&
    list.inject(:+) == list.inject { |a, b| a + b } && list.index(7) == list.index { it == 7 } &&
    list.uniq == list.uniq { it } && list - other == list.reject { other.include?(it) } &&
    (list & other) == list.uniq.select { other.include?(it) } && list == list.dup && list != list.dup.fill(:last, -1)
end
p agrees  # prints: true
p [[1, 2] <=> [1, 3], [1.0, 2] <=> [1, 2], [1, 2] <=> [1, "a"], [2, 0] <=> [1, nil], [1, 2] <=> [1, 2, 3]]  # prints: [-1, 0, nil, 1, -1]
