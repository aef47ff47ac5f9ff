# BigDecimal: making one, its settings, and what follows from its sign and digits.

class BigDecimal < Numeric
  class << self
    undef new
  end

  def self.double_fig = 16

  def self.interpret_loosely(text) = Primitive.decimal_from_text(BigDecimal, text, false)

  def self._load(dump)
    digits = String.new(dump)[/\A\d*:(.*)/m, 1] or raise TypeError, "load failed: invalid character in the marshaled string"
    Primitive.decimal_from_text(BigDecimal, digits, false)
  end

  def self.save_limit
    saved = limit
    yield
  ensure
    limit(saved)
  end

  def self.save_rounding_mode
    saved = mode(ROUND_MODE)
    yield
  ensure
    mode(ROUND_MODE, saved)
  end

  def self.save_exception_mode
    saved = mode(EXCEPTION_ALL)
    yield
  ensure
    mode(EXCEPTION_ALL, false)
    mode(saved, true) if saved > 0
  end

  # Nil, unless `raises`, for what is no number.
  def self.__convert(value, precision, raises)
    if Primitive.is_a(value, Complex)
      raise ArgumentError, "Unable to make a BigDecimal from non-zero imaginary number" unless value.imaginary == 0

      value = value.real
    end
    number = Primitive.decimal_from_real(BigDecimal, value, precision || 0) or return __parse(value, raises)
    return number if precision || !Primitive.is_a(value, Rational)

    raise ArgumentError, "can't omit precision for a Rational." if raises
  end

  def self.__parse(value, raises)
    text = String.try_convert(value)
    number = text && Primitive.decimal_from_text(BigDecimal, text, true)
    return number if number || !raises
    raise TypeError, "can't convert #{[nil, true, false].include?(value) ? value.inspect : value.class} into BigDecimal" unless text

    raise ArgumentError, text.include?("\0") ? "string contains null byte" : "invalid value for BigDecimal(): \"#{text}\""
  end

  def nan? = sign == SIGN_NaN
  def zero? = sign.abs == SIGN_POSITIVE_ZERO
  def nonzero? = zero? ? nil : self
  def finite? = !nan? && !infinite?
  def infinite? = sign.abs == SIGN_POSITIVE_INFINITE ? sign <=> 0 : nil
  def +@ = self
  def dup = self
  alias clone dup
  def fix = truncate(0)
  def precision_scale = [precision, scale]
  def split = [sign <=> 0, __digits, 10, exponent]
  def _dump(_depth = nil) = "#{__room}:#{inspect}"

  def coerce(other)
    [__operand(other) || raise(TypeError, "#{other.nil? ? "nil" : other.class} can't be coerced into BigDecimal"), self]
  end

  def sqrt(precision)
    precision = BigMath.__precision(precision, :sqrt, 0)
    raise FloatDomainError, "sqrt of 'NaN'(Not a Number)" if nan?
    raise FloatDomainError, "sqrt of negative value" if self < 0
    return self + 0 if infinite?

    __square_root(precision.nonzero? || [n_significant_digits + BigDecimal.double_fig, BigDecimal.limit.nonzero?].compact.min)
  end

  VERSION = "4.0.1"
  BASE = 1_000_000_000
  SIGN_NaN = 0
  SIGN_POSITIVE_ZERO, SIGN_POSITIVE_FINITE, SIGN_POSITIVE_INFINITE = 1, 2, 3
  SIGN_NEGATIVE_ZERO, SIGN_NEGATIVE_FINITE, SIGN_NEGATIVE_INFINITE = -1, -2, -3
  INFINITY = interpret_loosely("Infinity")
  NAN = interpret_loosely("NaN")
end

module Kernel
  def BigDecimal(value, precision = nil, exception: true)
    raise ArgumentError, "true or false is expected as exception: #{exception.inspect}" unless exception == true || exception == false
    raise ArgumentError, "negative precision" if precision && (precision = Primitive.to_int(precision)) < 0

    BigDecimal.__convert(value, precision, exception)
  end
  module_function :BigDecimal
end
