# Laws that must hold for random Integers of every width.
random = Random.new(20)
widths = [8, 61, 62, 63, 64, 65, 126, 127, 128, 129, 300, 700, 1024, 2500]
failures = Array.new(150) do
  a, b = Array.new(2) { (random.rand(1 << widths.sample(random:)) + 1) * [1, -1].sample(random:) }
  quotient, modulus = a.divmod(b)
  shift = random.rand(200)
  laws = [a + b - b == a, a * b / b == a, quotient * b + modulus == a, modulus.abs < b.abs, (a & b) + (a | b) == a + b,
          a << shift == a * 2**shift, a >> shift == a / 2**shift, a.to_s(shift % 35 + 2).to_i(shift % 35 + 2) == a,
          a.gcd(b) * a.lcm(b) == (a * b).abs, a.pow(shift % 9, b) == a**(shift % 9) % b, Rational(a, b) * b == a]
  [a, b, shift] unless laws.all?
end
p failures.compact # prints: []
