# Complex: a frozen pair of real numbers.

class Complex < Numeric
  class << self
    undef new, allocate

    def rectangular(real, imaginary = 0) = __new(__real(real), __real(imaginary))
    alias rect rectangular

    def polar(radius, angle = 0)
      radius = __real(radius)
      angle = __real(angle)
      return __new(radius, 0) if __exact_zero?(radius) || __exact_zero?(angle)
      return __new(-radius, 0.0) if Primitive.is_float(angle) && angle == Math::PI
      return __new(0.0, radius) if Primitive.is_float(angle) && angle == Math::PI / 2

      __new(radius * Math.cos(angle), radius * Math.sin(angle))
    end

    def __new(real, imaginary) = Primitive.allocate(Complex).__fill(real, imaginary)
    def __plain?(value) = Primitive.is_float(value) || Primitive.is_integer(value)
    def __real?(value) = __plain?(value) || (Primitive.is_a(value, Numeric) && value.real?)
    def __exact_zero?(value) = !Primitive.is_float(value) && value == 0

    def __real(value)
      return value if __real?(value)
      return value.real if Primitive.is_a(value, Complex) && value.imaginary == 0

      raise TypeError, "not a real"
    end

    # The angle is in units of pi, so that the axes are hit exactly.
    def __from_half_turns(radius, turns)
      return __new(0.0, (turns.floor.even? ? radius : -radius)) if turns % 1.0 == 0.5

      __new(radius * Math.cos(turns * Math::PI), radius * Math.sin(turns * Math::PI))
    end

    def __operand(value)
      raise TypeError, "can't convert nil into Complex" if Primitive.same(value, nil)

      value = Primitive.complex_from_text(value, true) if Primitive.is_string(value)
      Primitive.is_a(value, Complex) && __exact_zero?(value.imaginary) ? value.real : value
    end

    def __convert(real, imaginary)
      real = __operand(real)
      return __convert_one(real) if Primitive.is_undefined(imaginary)

      imaginary = __operand(imaginary)
      return real if Primitive.is_a(real, Complex) && Primitive.is_a(imaginary, Numeric) && __exact_zero?(imaginary)
      if Primitive.is_a(real, Numeric) && Primitive.is_a(imaginary, Numeric) && !(real.real? && imaginary.real?)
        return real + imaginary * I
      end

      rectangular(real, imaginary)
    end

    def __try_convert(real, imaginary)
      __convert(real, imaginary)
    rescue ArgumentError, ZeroDivisionError
      nil
    rescue TypeError
      raise if Primitive.is_a(imaginary, Numeric) && !Primitive.same(real, nil)
    end

    def __convert_one(value)
      return value.real? ? __new(value, 0) : value if Primitive.is_a(value, Numeric)

      result = Primitive.responds_to_conversion(value, :to_c) && Primitive.call_private(value.to_c)
      return result if Primitive.is_a(result, Complex)

      raise(TypeError, "can't convert #{Primitive.operand_name(value)} into Complex")
    end

    # A product in which zero times infinity is zero.
    def __guarded_product(a, b)
      a = a < 0 ? -1.0 : 1.0 if Primitive.is_float(a) && a.infinite? && b == 0
      b = b < 0 ? -1.0 : 1.0 if Primitive.is_float(b) && b.infinite? && a == 0
      a * b
    end

    def __whole(value) = Primitive.is_a(value, Rational) && value.denominator == 1 ? value.numerator : value
  end

  undef %, div, divmod, floor, ceil, modulo, remainder, round, step, truncate, i, positive?, negative?
  undef <, <=, >, >=, between?, clamp

  def __fill(real, imaginary)
    @real = real
    @imaginary = imaginary
    Primitive.freeze(self)
    self
  end

  def real = @real
  def imaginary = @imaginary
  alias imag imaginary
  def real? = false
  def rectangular = [@real, @imaginary]
  alias rect rectangular
  def polar = [abs, arg]
  def abs = Math.hypot(@real.to_f, @imaginary.to_f)
  alias magnitude abs
  def abs2 = @real * @real + @imaginary * @imaginary
  def arg = Math.atan2(@imaginary, @real)
  alias angle arg
  alias phase arg
  def conjugate = Complex.__new(@real, -@imaginary)
  alias conj conjugate
  def -@ = Complex.__new(-@real, -@imaginary)
  def finite? = @real.finite? && @imaginary.finite?
  def infinite? = @real.infinite? || @imaginary.infinite? ? 1 : nil

  def +(other)
    return Complex.__new(@real + other.real, @imaginary + other.imaginary) if Primitive.is_a(other, Complex)

    Complex.__real?(other) ? Complex.__new(@real + other, @imaginary) : Primitive.coerce_binary(self, :+, other)
  end

  def -(other)
    return Complex.__new(@real - other.real, @imaginary - other.imaginary) if Primitive.is_a(other, Complex)

    Complex.__real?(other) ? Complex.__new(@real - other, @imaginary) : Primitive.coerce_binary(self, :-, other)
  end

  def *(other)
    return __scale(other) unless Primitive.is_a(other, Complex)

    real = @real * other.real - @imaginary * other.imaginary
    imaginary = @real * other.imaginary + @imaginary * other.real
    if (Primitive.is_float(real) && real.nan?) || (Primitive.is_float(imaginary) && imaginary.nan?)
      return __infinite_product(other)
    end

    Complex.__new(real, imaginary)
  end

  def __scale(factor)
    return Complex.__new(@real * factor, @imaginary * factor) if Complex.__real?(factor)

    Primitive.coerce_binary(self, :*, factor)
  end

  def __infinite_product(other)
    Complex.__new(Complex.__guarded_product(@real, other.real) - Complex.__guarded_product(@imaginary, other.imaginary),
                  Complex.__guarded_product(@real, other.imaginary) + Complex.__guarded_product(@imaginary, other.real))
  end

  def /(other) = __divide(other, :quo) { |a, b| Complex.__whole(a.quo(b)) }
  alias quo /
  def fdiv(other) = __divide(other, :fdiv) { |a, b| a.fdiv(b) }

  # Smith's method, which scales by the larger part of the divisor to avoid overflow.
  def __divide(other, operator)
    unless Primitive.is_a(other, Complex)
      return Primitive.coerce_binary(self, operator, other) unless Complex.__real?(other)

      return Complex.__new(yield(@real, other), yield(@imaginary, other))
    end
    if other.real.abs > other.imaginary.abs
      ratio = yield(other.imaginary, other.real)
      scale = other.real * (1 + ratio * ratio)
      Complex.__new(yield(@real + @imaginary * ratio, scale), yield(@imaginary - @real * ratio, scale))
    else
      ratio = yield(other.real, other.imaginary)
      scale = other.imaginary * (1 + ratio * ratio)
      Complex.__new(yield(@real * ratio + @imaginary, scale), yield(@imaginary * ratio - @real, scale))
    end
  end

  def **(other)
    return Complex.__new(1, 0) if Primitive.is_a(other, Numeric) && Complex.__exact_zero?(other)

    other = Complex.__whole(other)
    other = other.real if Primitive.is_a(other, Complex) && Complex.__exact_zero?(other.imaginary)
    return Complex.__new(@real, @imaginary) if Primitive.same(other, 1)
    return Complex.__new(0.0, 0.0) if Primitive.is_a(other, Complex) && self == 0
    return other > 0 ? __whole_power(other) : (Rational.__new(1, 1) / self)**-other if Primitive.is_fixnum(other)
    return Complex.polar(abs**other, arg * other) if Complex.__real?(other)
    return Primitive.coerce_binary(self, :**, other) unless Primitive.is_a(other, Complex)

    logarithm = Math.log(abs)
    radius = Math.exp(other.real * logarithm - other.imaginary * arg)
    Complex.polar(radius, arg * other.real + other.imaginary * logarithm)
  end

  def __whole_power(exponent)
    result = base = self
    exponent -= 1
    while exponent > 0
      while exponent.even?
        base = Complex.__new(base.real * base.real - base.imaginary * base.imaginary, 2 * base.real * base.imaginary)
        exponent /= 2
      end
      result *= base
      exponent -= 1
    end
    result
  end

  def ==(other)
    return @real == other.real && @imaginary == other.imaginary ? true : false if Primitive.is_a(other, Complex)
    return @real == other && @imaginary == 0 ? true : false if Complex.__real?(other)

    other == self ? true : false
  end

  def <=>(other)
    return Primitive.coerce_comparison(self, :<=>, other) unless Primitive.is_a(other, Numeric)
    return unless @imaginary == 0
    return other.imaginary == 0 ? @real <=> other.real : nil if Primitive.is_a(other, Complex)

    @real <=> other if other.real?
  end

  def eql?(other)
    Primitive.is_a(other, Complex) && Primitive.same(Primitive.class_of(@real), Primitive.class_of(other.real)) &&
      Primitive.same(Primitive.class_of(@imaginary), Primitive.class_of(other.imaginary)) && self == other
  end

  def hash = Primitive.hash_of_parts(@real, @imaginary)

  def coerce(other)
    return [Complex.__new(other, 0), self] if Complex.__real?(other)
    return [other, self] if Primitive.is_a(other, Complex)

    raise TypeError, "#{Primitive.class_of(other)} can't be coerced into Complex"
  end

  def denominator = @real.denominator.lcm(@imaginary.denominator)

  def numerator
    common = denominator
    Complex.__new(@real.numerator * (common / @real.denominator),
        @imaginary.numerator * (common / @imaginary.denominator))
  end

  def to_c = self
  def to_i = __only_real("Integer").to_i
  def to_f = __only_real("Float").to_f
  def to_r = (Primitive.is_float(@imaginary) && @imaginary == 0 ? @real : __only_real("Rational")).to_r
  def rationalize(*tolerance) = __only_real("Rational").rationalize(*tolerance)

  def __only_real(target)
    Complex.__exact_zero?(@imaginary) ? @real : raise(RangeError, "can't convert #{self} into #{target}")
  end

  def to_s = __format(&:to_s)
  def inspect = "(#{__format(&:inspect)})".force_encoding(Encoding::US_ASCII)

  def __format
    is_negative = Primitive.is_float(@imaginary) ? Primitive.has_sign_bit(@imaginary) : @imaginary < 0
    text = "#{yield @real}#{is_negative ? '-' : '+'}#{yield @imaginary.abs}"
    last = text.getbyte(-1)
    text << (last >= 48 && last <= 57 ? "i" : "*i")
    text.ascii_only? ? text.force_encoding(Encoding::US_ASCII) : text
  end

  private def marshal_dump = [@real, @imaginary]
end

class String
  def to_c = Primitive.complex_from_text(self, false)
end

module Kernel
  module_function

  def Complex(real, imaginary = Primitive.undefined, exception: true)
    if Primitive.same(exception, true)
      return Complex.__new(real, imaginary) if Complex.__plain?(real) && Complex.__plain?(imaginary)

      return Complex.__convert(real, imaginary)
    end
    Primitive.boolean_option(exception, :exception)
    Complex.__try_convert(real, imaginary)
  end
end
