# Numeric's generic methods, and those of Integer and Float that only choose among primitives.

class Numeric
  include Comparable

  def coerce(other)
    return [other, self] if Primitive.same(Primitive.class_of(self), Primitive.class_of(other))

    mine = Primitive.convert_to_float(self)
    [Primitive.convert_to_float(other), mine]
  end

  def singleton_method_added(name)
    singleton_class.remove_method(name)
    raise TypeError, "can't define singleton method \"#{name}\" for #{Primitive.class_of(self)}"
  end

  def clone(freeze: true)
    raise ArgumentError, "can't unfreeze #{Primitive.class_of(self)}" if Primitive.same(freeze, false)
    return self if Primitive.same(freeze, true) || Primitive.same(freeze, nil)

    raise ArgumentError, "unexpected value for freeze: #{Primitive.class_of(freeze)}"
  end

  def dup = self
  def +@ = self

  def -@
    zero, mine = Primitive.coerce_pair(0, self)
    zero - mine
  end

  def <=>(other) = Primitive.same(self, other) || self == other ? 0 : nil
  def eql?(other) = Primitive.same(Primitive.class_of(self), Primitive.class_of(other)) && self == other ? true : false
  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil
  def zero? = self == 0 ? true : false
  def nonzero? = zero? ? nil : self
  def positive? = Primitive.is_integer(self) ? self > 0 : Primitive.compare_with_zero(self, :>)
  def negative? = Primitive.is_integer(self) ? self < 0 : Primitive.compare_with_zero(self, :<)
  def abs = Primitive.compare_with_zero(self, :<) ? -self : self
  alias magnitude abs

  def to_int = to_i
  def floor(*digits) = Primitive.convert_to_float(self).floor(*digits)
  def ceil(*digits) = Primitive.convert_to_float(self).ceil(*digits)
  def round(...) = Primitive.convert_to_float(self).round(...)
  def truncate(*digits) = Primitive.convert_to_float(self).truncate(*digits)
  def fdiv(other) = Primitive.convert_to_float(self) / other

  def div(other)
    raise ZeroDivisionError, "divided by 0" if 0 == other

    (self / other).floor
  end

  def %(other) = self - other * div(other)
  alias modulo %
  def divmod(other) = [div(other), self % other]

  def remainder(other)
    dividend = self
    dividend, other = Primitive.coerce_pair(self, other) unless Primitive.is_a(other, Numeric)
    modulus = dividend % other
    return modulus if modulus == 0
    return modulus unless (Primitive.compare_with_zero(dividend, :<) && Primitive.compare_with_zero(other, :>)) ||
                          (Primitive.compare_with_zero(dividend, :>) && Primitive.compare_with_zero(other, :<))

    Primitive.is_float(other) && other.infinite? ? dividend : modulus - other
  end

  def quo(other) = Primitive.is_float(other) ? fdiv(other) : Rational.__exact(self) / other
  def numerator = to_r.numerator
  def denominator = to_r.denominator

  def real = self
  def imaginary = 0
  alias imag imaginary
  def conjugate = self
  alias conj conjugate
  def abs2 = self * self
  def arg = Primitive.compare_with_zero(self, :<) ? Math::PI : 0
  alias angle arg
  alias phase arg
  def rectangular = [self, 0]
  alias rect rectangular
  def polar = [abs, arg]
  def to_c = Complex.__new(self, 0)
  def i = Complex.__new(0, self)
end

class Integer < Numeric
  class << self
    undef new
  end

  def self.sqrt(number) = Primitive.integer_sqrt(Primitive.to_int(number))

  def integer? = true
  def to_i = self
  def to_int = self
  def ord = self
  def numerator = self
  def denominator = 1
  def to_r = Rational.__new(self, 1)
  def rationalize(_tolerance = nil) = Rational.__new(self, 1)

  def coerce(other)
    return [other, self] if Primitive.is_integer(other)

    [Primitive.convert_to_float(other), to_f]
  end

  def divmod(other)
    return [self / other, self % other] if Primitive.is_fixnum(self) && Primitive.is_fixnum(other)

    Primitive.integer_divmod(self, other)
  end

  def remainder(other)
    return Primitive.integer_remainder(self, other) if Primitive.is_integer(other)

    Primitive.is_fixnum(self) || Primitive.is_float(other) ? super : Primitive.coerce_binary(self, :remainder, other)
  end

  def fdiv(other)
    return Primitive.integer_fdiv(self, other) if Primitive.is_integer(other) || Primitive.is_float(other)

    Primitive.coerce_binary(self, :fdiv, other)
  end

  def ceildiv(other) = -div(0 - other)
  def gcdlcm(other) = [gcd(other), lcm(other)]
  def digits(base = 10) = Primitive.integer_digits(self, Primitive.to_int(base))

  def pow(exponent, modulus = Primitive.undefined)
    Primitive.is_undefined(modulus) ? self**exponent : Primitive.integer_modular_power(self, exponent, modulus)
  end

  def allbits?(mask)
    mask = Primitive.to_int(mask)
    self & mask == mask
  end

  def anybits?(mask) = self & Primitive.to_int(mask) != 0
  def nobits?(mask) = self & Primitive.to_int(mask) == 0

  def floor(digits = 0) = __round(digits, :floor)
  def ceil(digits = 0) = __round(digits, :ceil)
  def truncate(digits = 0) = __round(digits, :truncate)
  def round(digits = 0, half: nil) = __round(digits, half ? Primitive.rounding_mode(half) : :up)

  def __round(digits, rounding)
    Primitive.same(digits, 0) ? self : Primitive.integer_round(self, digits, rounding)
  end

  def __bit_field(start, length)
    length < 0 ? self >> start : (self >> start) & ((1 << length) - 1)
  end

  def __bit_range(range)
    first, last = range.begin, range.end
    extra = range.exclude_end? ? 0 : 1
    if first.nil?
      return 0 if last < 0 || __bit_field(0, last + extra) == 0

      raise ArgumentError, "The beginless range for Integer#[] results in infinity"
    end
    last.nil? || last < first ? self >> first : __bit_field(first, last - first + extra)
  end
end

class Float < Numeric
  class << self
    undef new
  end

  def to_f = self
  def coerce(other) = [Primitive.convert_to_float(other), self]
  def quo(other) = self / other
  alias fdiv quo
  def numerator = finite? ? to_r.numerator : self
  def denominator = finite? ? to_r.denominator : 1

  def arg
    return self if nan?

    Primitive.has_sign_bit(self) ? Math::PI : 0
  end
  alias angle arg
  alias phase arg

  def floor(digits = 0) = __round(digits, :floor)
  def ceil(digits = 0) = __round(digits, :ceil)
  def truncate(digits = 0) = __round(digits, :truncate)
  def round(digits = 0, half: nil) = __round(digits, half ? Primitive.rounding_mode(half) : :up)

  def __round(digits, rounding)
    digits = Primitive.to_index(digits)
    return Primitive.float_round_fraction(self, digits, rounding) if digits > 0

    Primitive.float_round_whole(self, digits, rounding)
  end

  def rationalize(tolerance = Primitive.undefined)
    exact = to_r
    return exact.rationalize(tolerance) unless Primitive.is_undefined(tolerance)
    return exact if self == 0.0 || abs >= 2**52

    exact.rationalize(Rational.__new(1, 1 << (54 - Math.frexp(self)[1])))
  end
end

module Math
  class DomainError < ArgumentError
  end
end
