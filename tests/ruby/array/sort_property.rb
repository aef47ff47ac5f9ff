# Every way of sorting agrees with `<=>`, for each kind of key, and an order that makes no sense loses no element.
random = Random.new(7)
text = -> { "abcdefgh"[0, random.rand(9)] + random.rand(3).to_s }
kinds = [
  -> { random.rand(-9..9) }, -> { random.rand - 0.5 }, -> { [0.0, -0.0, 1, 2**53 + 1, 2.0**53, 2**70].sample(random:) },
  text, -> { text.call.to_sym }, -> { [random.rand(3), text.call].first(random.rand(3)) }, -> { Rational(random.rand(9), 4) }
]
agrees = kinds.map do |kind|
  keys = Array.new(40) { kind.call }
  sorted = keys.sort
  sorted.each_cons(2).all? { |a, b| (a <=> b) <= 0 } && sorted == keys.sort { |a, b| a <=> b } &&
    sorted == keys.sort_by(&:itself) && sorted.first(5) == keys.min(5) && sorted.last(5).reverse == keys.max_by(5, &:itself)
end
p agrees  # prints: [true, true, true, true, true, true, true]
p (1..50).to_a.sort { random.rand(3) - 1 }.sum  # prints: 1275
[1, "a"].sort  # raises: ArgumentError: comparison of Integer with String failed
[1.0, Float::NAN].sort  # raises: ArgumentError: comparison of Float with NaN failed
[1, nil].itself.max  # raises: ArgumentError: comparison of Integer with nil failed
