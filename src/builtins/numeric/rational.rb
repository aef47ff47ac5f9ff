# Rational: a frozen pair of Integers in lowest terms, whose denominator is positive.

class Rational < Numeric
  class << self
    undef new, allocate
  end

  # The parts must already be in lowest terms.
  def self.__new(numerator, denominator) = Primitive.allocate(Rational).__fill(numerator, denominator)

  def self.__reduced(numerator, denominator)
    raise ZeroDivisionError, "divided by 0" if denominator == 0

    common = Primitive.integer_gcd(numerator, denominator)
    common = -common if denominator < 0
    __new(numerator / common, denominator / common)
  end

  def self.__exact(value)
    return value if Primitive.is_a(value, Rational)
    unless !Primitive.same(value, nil) && Primitive.responds_to_conversion(value, :to_r)
      raise TypeError, "can't convert #{Primitive.operand_name(value)} into Rational"
    end

    result = Primitive.call_private(value.to_r)
    return result if Primitive.is_a(result, Rational)

    name = Primitive.class_of(value)
    raise TypeError, "can't convert #{name} to Rational (#{name}#to_r gives #{Primitive.class_of(result)})"
  end

  def self.__operand(value)
    raise TypeError, "can't convert nil into Rational" if Primitive.same(value, nil)

    value = value.real if Primitive.is_a(value, Complex) && Complex.__exact_zero?(value.imaginary)
    return value.to_r if Primitive.is_float(value)
    return Primitive.strict_rational(value) if Primitive.is_string(value)
    return value if Primitive.is_a(value, Numeric)

    integer = (Integer.try_convert(value) rescue nil)
    integer || ((text = String.try_convert(value)) ? Primitive.strict_rational(text) : value)
  end

  def self.__convert(dividend, divisor)
    dividend = __operand(dividend)
    if Primitive.is_undefined(divisor)
      return Primitive.is_integer(dividend) ? __new(dividend, 1) : __exact(dividend)
    end

    divisor = __operand(divisor)
    dividend = __exact(dividend) unless Primitive.is_a(dividend, Numeric)
    divisor = __exact(divisor) unless Primitive.is_a(divisor, Numeric)
    (__exact(dividend) rescue dividend) / divisor
  end

  def __fill(numerator, denominator)
    @numerator = numerator
    @denominator = denominator
    Primitive.freeze(self)
    self
  end

  def numerator = @numerator
  def denominator = @denominator

  def +(other)
    return __add(other.numerator, other.denominator) if Primitive.is_a(other, Rational)
    return Rational.__new(@numerator + other * @denominator, @denominator) if Primitive.is_integer(other)

    Primitive.is_float(other) ? to_f + other : Primitive.coerce_binary(self, :+, other)
  end

  def -(other)
    return __add(-other.numerator, other.denominator) if Primitive.is_a(other, Rational)
    return Rational.__new(@numerator - other * @denominator, @denominator) if Primitive.is_integer(other)

    Primitive.is_float(other) ? to_f - other : Primitive.coerce_binary(self, :-, other)
  end

  def *(other)
    return __multiply(other.numerator, other.denominator) if Primitive.is_a(other, Rational)
    return __multiply(other, 1) if Primitive.is_integer(other)

    Primitive.is_float(other) ? to_f * other : Primitive.coerce_binary(self, :*, other)
  end

  def /(other)
    return __divide(other.numerator, other.denominator) if Primitive.is_a(other, Rational)
    return __divide(other, 1) if Primitive.is_integer(other)

    Primitive.is_float(other) ? to_f / other : Primitive.coerce_binary(self, :/, other)
  end
  alias quo /

  # Cancelling before multiplying keeps the intermediate numbers small.
  def __add(numerator, denominator)
    shared = Primitive.integer_gcd(@denominator, denominator)
    sum = @numerator * (denominator / shared) + numerator * (@denominator / shared)
    common = shared == 1 ? 1 : Primitive.integer_gcd(sum, shared)
    Rational.__new(sum / common, (@denominator / shared) * (denominator / common))
  end

  def __multiply(numerator, denominator)
    first = Primitive.integer_gcd(@numerator, denominator)
    second = Primitive.integer_gcd(@denominator, numerator)
    Rational.__new((@numerator / first) * (numerator / second), (@denominator / second) * (denominator / first))
  end

  def __divide(numerator, denominator)
    raise ZeroDivisionError, "divided by 0" if numerator == 0

    numerator < 0 ? __multiply(-denominator, -numerator) : __multiply(denominator, numerator)
  end

  def fdiv(other)
    quotient = self / (other == 0 ? 0.0 : other)
    Primitive.is_float(quotient) ? quotient : quotient.to_f
  end

  def **(other)
    other = other.numerator if Primitive.is_a(other, Rational) && other.denominator == 1
    if Primitive.is_integer(other)
      return Rational.__new(@numerator**other, @denominator**other) if other >= 0

      return Rational.__new(@denominator**-other, @numerator**-other) if @numerator > 0

      return Rational.__reduced(@denominator**-other, @numerator**-other)
    end
    if Primitive.is_a(other, Rational) && @denominator == 1 && (@numerator == 0 || @numerator == 1)
      raise ZeroDivisionError, "divided by 0" if @numerator == 0 && other.negative?

      return self
    end
    return to_f**other if Primitive.is_float(other) || Primitive.is_a(other, Rational)

    Primitive.coerce_binary(self, :**, other)
  end

  def -@ = Rational.__new(-@numerator, @denominator)
  def abs = @numerator < 0 ? Rational.__new(-@numerator, @denominator) : self
  alias magnitude abs
  def positive? = @numerator > 0
  def negative? = @numerator < 0

  def <=>(other)
    return @numerator * other.denominator <=> other.numerator * @denominator if Primitive.is_a(other, Rational)
    return @numerator <=> other * @denominator if Primitive.is_integer(other)

    Primitive.is_float(other) ? to_f <=> other : Primitive.coerce_comparison(self, :<=>, other)
  end

  def ==(other)
    return @numerator == other.numerator && @denominator == other.denominator if Primitive.is_a(other, Rational)
    return @denominator == 1 && @numerator == other if Primitive.is_integer(other)
    return to_f == other if Primitive.is_float(other)

    other == self ? true : false
  end

  def hash = Primitive.hash_of_parts(@numerator, @denominator)

  def coerce(other)
    return [Rational.__new(other, 1), self] if Primitive.is_integer(other)
    return [other, to_f] if Primitive.is_float(other)
    return [other, self] if Primitive.is_a(other, Rational)
    raise TypeError, "#{Primitive.class_of(other)} can't be coerced into Rational" unless Primitive.is_a(other, Complex)

    Complex.__exact_zero?(other.imaginary) ? [Rational(other.real), self] : [other, Complex.__new(self, 0)]
  end

  def floor(digits = Primitive.undefined) = __round(digits, :floor)
  def ceil(digits = Primitive.undefined) = __round(digits, :ceil)
  def truncate(digits = Primitive.undefined) = __round(digits, :truncate)
  def round(digits = Primitive.undefined, half: nil) = __round(digits, half ? Primitive.rounding_mode(half) : :up)

  def __round(digits, rounding)
    return Primitive.rounded_quotient(@numerator, @denominator, rounding) if Primitive.is_undefined(digits)
    raise TypeError, "not an integer" unless Primitive.is_integer(digits)

    unit = 10**digits.abs
    return Primitive.rounded_quotient(@numerator, @denominator * unit, rounding) * unit if digits <= 0

    Rational.__reduced(Primitive.rounded_quotient(@numerator * unit, @denominator, rounding), unit)
  end

  def rationalize(tolerance = Primitive.undefined)
    return self if Primitive.is_undefined(tolerance)
    return -abs.rationalize(tolerance) if @numerator < 0

    tolerance = tolerance.abs.to_r
    return self if tolerance == 0

    Primitive.simplest_fraction(@numerator, @denominator, tolerance.numerator, tolerance.denominator)
  end

  def to_i = Primitive.rounded_quotient(@numerator, @denominator, :truncate)
  def to_f = Primitive.integer_fdiv(@numerator, @denominator)
  def to_r = self
  def to_s = "#{@numerator}/#{@denominator}".force_encoding(Encoding::US_ASCII)
  def inspect = "(#{@numerator}/#{@denominator})".force_encoding(Encoding::US_ASCII)

  private def marshal_dump = [@numerator, @denominator]
end

module Kernel
  module_function

  def Rational(dividend, divisor = Primitive.undefined, exception: true)
    if Primitive.same(exception, true)
      return Rational.__reduced(dividend, divisor) if Primitive.is_integer(dividend) && Primitive.is_integer(divisor)

      return Rational.__convert(dividend, divisor)
    end
    Primitive.boolean_option(exception, :exception)
    (Rational.__convert(dividend, divisor) rescue nil)
  end
end
