# Rational and Complex among the other numbers, and a class of the user's that coerces.
numbers = [2, -2.5, Rational(3, 4), Complex(1, 2), Complex(0.5, -1.5)]
numbers.product(numbers) { |a, b| p(%i[+ - * / == <=>].map { |operator| a.send(operator, b) }) }
p 7r / 2, (7r / 2).round(half: :even), (22r / 7).round(2), (-7r / 2).truncate, (2r / 3)**-2, { 1r / 2 => 1 }[Rational(2, 4)]
p 2i**10, (3 + 4i).abs, (1 + 2i).conj, Complex.polar(2, Math::PI), Complex(1.0, 0 / 0.0).to_s, 1r.frozen?

Metres = Struct.new(:length) do
  def coerce(number) = [Metres.new(number), self]
  def *(other) = Metres.new(length * other.length)
end
p 2 * Metres.new(3), 1.5 * Metres.new(2), 1r / 2 * Metres.new(4)
