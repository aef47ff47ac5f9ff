# Integers of up to 34,000 digits, and numbers in bulk.

expressions <<~'RUBY'
  big.to_s
  big.to_s(36)
  s = big.to_s |> s.to_i
  s = big.to_s(16) |> s.hex
  big * big
  big - 1
  -big
  big**3
  7**(n * 4)
  big << 100
  big >> 3
  big.pow(5, big - 2)
  big.round(-5)
  Math.log(big)
  (1..n).inject(:*)
  (1..[n, 1000].min).sum { Rational(1, _1) }
  floats.first(200).map(&:rationalize)
  floats.map { _1.coerce(2) }
  ints.map { _1**-1 if _1 > 0 }
  ints.map { _1.to_s(2).count("1") }
  ints.map { Rational(_1, 7).rationalize(0.01) }
  ints.map { Complex(_1, 2).inspect }
  n.times { rand }
  Random.bytes(n * 4).size
RUBY
