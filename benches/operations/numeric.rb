# Integers, Floats, Rationals, Complexes, Math and Random.

# Applies the block to each of `size` inputs. It is spliced into a loop of its own, so that the call is direct.
def over(name, inputs, expression)
  Operations.define(name, [200], lambda do |size|
    values = Array.new(size) { |index| inputs.call(index + 1) }
    eval("->(values) { -> { values.map { |x| #{expression} }.last } }", binding, __FILE__, __LINE__).call(values)
  end)
end

fixnums = ->(i) { i * 7919 }
floats = ->(i) { i * 1.37 }
wide = ->(i) { 3**50 + i }
huge = ->(i) { 7**500 + i }
rationals = ->(i) { Rational(i, 12) }
complexes = ->(i) { Complex(i * 0.5, 1.5) }

["x.to_s", "x.to_s(2)", "x.digits", "x.gcd(720_720)", "x.lcm(12)", "x.pow(65_537, 1_000_000_007)", "x.pow(x, 2**61 - 1)",
 "x**3", "Integer.sqrt(x)", "x.divmod(7)", "x.fdiv(3)", "x.round(-2)", "x.ceildiv(9)", "x.bit_length", "x[3]", "x[2, 4]",
 "x.remainder(11)", "x.clamp(10, 99_999)", "x.positive?", "x.nonzero?", "x.quo(6)", "x.allbits?(5)", "x.div(2.5)",
 "x + 1r / 3"].each { |expression| over("Integer #{expression}", fixnums, expression) }
["x.to_s", "x.round", "x.round(2)", "x.floor(1)", "x.round(half: :even)", "x % 3.5", "x.divmod(2.5)", "x**1.5", "x.to_r",
 "x.rationalize(0.01)", "x.truncate", "Math.log(x, 2)", "Math.hypot(x, 2)", "Math.cbrt(x)", "Math.atan2(x, 2)", "Float(x)",
 "Integer(x)"].each { |expression| over("Float #{expression}", floats, expression) }
["x + x", "x * x", "x / 1_000_003", "x % 1_000_003", "x >> 7", "x << 70", "x ^ (x - 5)", "x.to_s", "x.to_f", "x.gcd(x + 30)",
 "x.pow(17, x - 2)", "x.digits.size", "Integer.sqrt(x)", "x * x / (x - 1)"].each do |expression|
  over("80-bit #{expression}", wide, expression)
  over("1400-bit #{expression}", huge, expression)
end
["x + x", "x * 3", "x / (x + 1)", "x < 2", "x.to_f", "x.round(1)", "x.floor", "x.to_s", "x**2", "x % 1",
 "x.hash.class"].each { |expression| over("Rational #{expression}", rationals, expression) }
["x + x", "x * x", "x / x.conj", "x * 2", "2 * x", "x.abs", "x**2", "x.to_s",
 "Complex.polar(x.real, 0.3)"].each { |expression| over("Complex #{expression}", complexes, expression) }
["x.to_i", "x.to_f", "x.to_r", "Float(x)", "Integer(x, exception: false)",
 "(Integer(x) rescue 0)"].each { |expression| over("String #{expression}", ->(i) { (i * 1.25).to_s }, expression) }
["x.rand", "x.rand(100)", "x.rand(1..6)", "x.rand(1.0..2.0)", "x.rand(2.5)", "x.bytes(16)",
 "Random.new(x.seed).rand"].each { |expression| over("Random #{expression}", ->(i) { Random.new(i) }, expression) }
