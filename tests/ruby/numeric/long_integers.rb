# Integers of hundreds of words, with their signs.
a = 7**9000 + 12_345
b = -(3**5000) - 1
p [a * b, b * b, a / b, a % b, -a / b, -a % -b, a.remainder(b), b**3, (-6)**3001, b << 129, a >> 64, a >> 131, b >> 70].map { _1 % 1_000_000_007 }
p [2, 4, 8, 10, 16, 36].map { |radix| [b.to_s(radix).sum, b.to_s(radix).to_i(radix) == b] }
p (10**5000).to_s.count("0"), ("1_0" * 900).to_i.to_s.size, "#{'0' * 2000}5".to_i, "1__2".to_i, "_1".to_i
p(-(2**62), -(-(2**62)), (2**200) >> 199, (2**64) << 64)
p [0.3.rationalize, 3.14159.rationalize(0.01), -0.333.rationalize(1r / 100), 0.25.rationalize(3), 2.5.rationalize(0.5), 1e-20.rationalize]
