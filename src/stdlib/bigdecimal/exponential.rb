# Powers, BigMath.exp and BigMath.log. Each works with spare digits and rounds once at the end.

class BigDecimal
  def **(other)
    raise TypeError, "wrong argument type NilClass" if other.nil?

    __operand(other) ? power(other) : Primitive.coerce_binary(self, :**, other)
  end

  def power(other, precision = 0)
    precision = BigMath.__precision(precision, :power, 0)
    other = BigMath.__number(other, precision.nonzero? || n_significant_digits)
    return NAN + 0 if nan? || other.nan?
    return BigDecimal(1) if other.zero?
    return __infinite_power(other > 0) if other.infinite?

    is_whole = other.frac.zero?
    raise Math::DomainError, "Computation results in complex number" if self < 0 && !is_whole
    return other.__is_odd? ? -abs.power(other, precision) : abs.power(other, precision) if sign < 0
    return zero? == other > 0 ? BigDecimal(0) : INFINITY + 0 if zero? || infinite?
    return self if self == 1

    __finite_power(other, is_whole, precision.nonzero? || BigDecimal.limit.nonzero?)
  end

  def __is_odd? = exponent == n_significant_digits && to_i.odd?

  def __infinite_power(is_positive)
    vanishes = is_positive ? abs < 1 : abs > 1
    return BigDecimal(0) if vanishes
    raise Math::DomainError, "Result undefined for negative base raised to infinite power" if self < 0

    self == 1 ? self : INFINITY + 0
  end

  # Without a precision a whole power is exact.
  def __finite_power(other, is_whole, precision)
    if is_whole && other.exponent <= 20
      count = other.to_i
      digits = precision ? precision + BigMath.__spare + other.exponent : 0
      result = BigMath.__unlimited { __repeated_product(count.abs, digits) }
      return count < 0 ? BigDecimal(1).div(result, precision || 0) : result.mult(1, precision || 0)
    end
    precision ||= [n_significant_digits, other.n_significant_digits, BigDecimal.double_fig].max + BigDecimal.double_fig
    BigMath.__rounded(precision) { |wide| BigMath.__exp(BigMath.__log(self, wide + 20).mult(other, wide + 20), wide) }
  end

  def __repeated_product(count, digits)
    (count.bit_length - 1).downto(0).inject(BigDecimal(1)) do |result, bit|
      square = result.mult(result, digits)
      count[bit] == 1 ? square.mult(self, digits) : square
    end
  end
end

module BigMath
  def self.__spare = 16

  def self.__precision(precision, name, least = 1)
    precision = Primitive.to_int(precision)
    raise ArgumentError, "#{least == 0 ? "Negative" : "Zero or negative"} precision for #{name}" if precision < least

    precision
  end

  def self.__number(value, precision)
    digits = Primitive.is_float(value) ? 0 : [precision, 2 * BigDecimal.double_fig].max
    Primitive.decimal_from_real(BigDecimal, value, digits) or raise ArgumentError, "#{value.inspect} can't be coerced into BigDecimal"
  end

  def self.__unlimited
    BigDecimal.save_limit do
      BigDecimal.limit(0)
      yield
    end
  end

  # Yields the number of digits to work with.
  def self.__rounded(precision)
    result = BigDecimal.save_rounding_mode do
      BigDecimal.mode(BigDecimal::ROUND_MODE, :half_even)
      __unlimited { yield precision + __spare }
    end
    result.mult(1, precision)
  end

  # Checks the arguments of a function of one number, and yields it and the digits to work with.
  def self.__function(name, value, precision)
    precision = __precision(precision, name)
    number = __number(value, precision + __spare)
    __rounded(precision) { |digits| number.nan? ? number : yield(number, digits) }
  end

  # Adds terms until they no longer count. The block makes each from the last, and its number.
  def self.__series(term, digits)
    sum = term
    1.step do |index|
      term = yield(term, index)
      return sum if term.zero? || term.exponent < sum.exponent - digits

      sum = sum.add(term, digits)
    end
  end

  # exp(x) - 1, from a small part of x: exp(2y) - 1 is (exp(y) - 1) * (exp(y) + 1).
  def self.__expm1(x, digits)
    halvings = [x.exponent * 10 / 3 + Integer.sqrt(digits), 0].max
    digits += [x.exponent, 0].max + 3
    part = x.div(1 << halvings, digits)
    sum = __series(part, digits) { |term, index| term.mult(part, digits).div(index + 1, digits) }
    halvings.times { sum = sum.mult(sum.add(2, digits), digits) }
    sum
  end

  def self.__exp(x, digits)
    return x > 0 ? BigDecimal::INFINITY : BigDecimal(0) if x.infinite? || x.exponent > 20

    result = __expm1(x.abs, digits).add(1, digits)
    x < 0 ? BigDecimal(1).div(result, digits) : result
  end

  # x + x**3 / 3 + ..., which is atanh; with a sign of -1, atan.
  def self.__odd_series(x, sign, digits)
    power, square = x, x.mult(x, digits) * sign
    __series(x, digits) { |_, index| (power = power.mult(square, digits)).div(2 * index + 1, digits) }
  end

  def self.__log(x, digits)
    raise Math::DomainError, "Negative argument for log" if x < 0
    return x.zero? ? -BigDecimal::INFINITY : x if x.zero? || x.infinite?

    # Roots bring it near 1, where the series is quick.
    roots, nearness = 0, -Integer.sqrt(digits) / 4
    digits -= nearness - 3
    until (distance = x.sub(1, digits)).zero? || distance.exponent <= nearness
      x = x.sqrt(digits)
      roots += 1
    end
    __odd_series(distance.div(x.add(1, digits), digits), 1, digits).mult(2 << roots, digits)
  end

  module_function

  def exp(x, precision) = BigMath.__function(:exp, x, precision) { |number, digits| BigMath.__exp(number, digits) }

  def log(x, precision)
    raise Math::DomainError, "Complex argument for BigMath.log" if Primitive.is_a(x, Complex)

    BigMath.__function(:log, x, precision) { |number, digits| BigMath.__log(number, digits) }
  end
end
