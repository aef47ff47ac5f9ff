# Random. A source is a Random, nil for the default generator, or any other object that has `bytes`.

class Random
  module Formatter
    def random_number(limit = nil)
      source = Primitive.same(self, Random) ? nil : self
      raise ArgumentError, "invalid argument - #{limit.inspect}" unless limit.nil? || Random.__limit?(limit)

      (limit && Random.__draw(source, limit)) || Random.__fraction(source, false)
    end

    def rand(limit = Primitive.undefined) = Random.__rand(self, limit)
  end

  include Random::Formatter
  extend Random::Formatter

  class << self
    def new_seed = Primitive.random_new_seed
    def seed = Primitive.random_seed(nil)
    def bytes(length) = Primitive.random_bytes(nil, length)
    def rand(limit = Primitive.undefined) = __rand(nil, limit)

    def srand(seed = Primitive.random_new_seed)
      previous = Primitive.random_seed(nil)
      Primitive.random_reseed(nil, Primitive.to_int(seed))
      previous
    end

    def __limit?(limit) = Primitive.is_range(limit) || Primitive.is_a(limit, Numeric) || limit.respond_to?(:to_int)
    def __native?(source) = Primitive.same(source, nil) || Primitive.is_a(source, Random)

    def __rand(source, limit)
      return __fraction(source, false) if Primitive.is_undefined(limit)

      (!Primitive.same(limit, nil) && __draw(source, limit)) ||
        raise(ArgumentError, "invalid argument - #{limit}")
    end

    # Nil if the limit admits no number.
    def __draw(source, limit)
      return __in_range(source, limit) if Primitive.is_range(limit)
      return __up_to(source, Primitive.to_int(limit) - 1) unless Primitive.is_float(limit)

      __fraction(source, false) * (limit == 0.0 ? 1.0 : limit) if __finite(limit) >= 0.0
    end

    def __fraction(source, inclusive)
      return Primitive.random_fraction(source, inclusive) if __native?(source)

      Math.ldexp(__up_to(source, (1 << 53) - (inclusive ? 0 : 1)), -53)
    end

    def __up_to(source, most)
      return if most < 0
      return __from_bytes(source, most) unless __native?(source)

      Primitive.is_fixnum(most) ? Primitive.random_fixnum(source, most) : Primitive.random_bignum(source, most)
    end

    def __from_bytes(source, most)
      bits = most.bit_length
      length = bits.ceildiv(32) * 4
      while true
        bytes = source.bytes(length)
        raise TypeError, "wrong argument type #{bytes.class} (expected String)" unless Primitive.is_string(bytes)
        raise RangeError, "random data too #{bytes.bytesize < length ? 'short' : 'long'}" if bytes.bytesize != length

        number = bytes.b.reverse.unpack1("H*").to_i(16) & ((1 << bits) - 1)
        return number if number <= most
      end
    end

    def __in_range(source, range)
      first = Primitive.range_begin(range)
      last = Primitive.range_end(range)
      unless Primitive.is_fixnum(first) && Primitive.is_fixnum(last)
        return __between(source, first, last, Primitive.range_is_exclusive(range))
      end

      offset = __up_to(source, last - first - (Primitive.range_is_exclusive(range) ? 1 : 0))
      offset && first + offset
    end

    def __between(source, first, last, exclusive)
      raise Errno::EDOM if Primitive.same(first, nil) || Primitive.same(last, nil)
      return unless Primitive.is_float(last) || last.respond_to?(:-)

      span = last - first
      if !Primitive.is_float(span) && (whole = Integer.try_convert(span))
        offset = __up_to(source, exclusive ? whole - 1 : whole)
        return offset && first + offset
      end
      span = Primitive.convert_to_float(span)
      unless span.finite?
        return __across_all_floats(source, __finite(first.to_f) / 2, __finite(last.to_f) / 2, exclusive)
      end
      return first + __fraction(source, !exclusive) * span if span > 0.0

      first + 0.0 if span == 0.0 && !exclusive
    end

    # The ends are halved, since their distance is beyond the Floats.
    def __across_all_floats(source, low, high, exclusive)
      (__fraction(source, !exclusive) - 0.5) * (high - low) * 2 + (high + low) if high > low
    end

    def __finite(number) = number.finite? ? number : raise(Errno::EDOM)
  end

  def initialize(seed = Primitive.random_new_seed)
    Primitive.check_frozen(self)
    Primitive.random_reseed(self, Primitive.to_int(seed))
  end

  def rand(limit = Primitive.undefined)
    return Primitive.random_fraction(self, false) if Primitive.is_undefined(limit)
    return Primitive.random_fixnum(self, limit - 1) if Primitive.is_fixnum(limit) && limit > 0

    (Primitive.is_range(limit) ? Random.__in_range(self, limit) : nil) || Random.__rand(self, limit)
  end

  def seed = Primitive.random_seed(self)
  def bytes(length) = Primitive.random_bytes(self, length)

  def ==(other)
    Primitive.same(Primitive.class_of(self), Primitive.class_of(other)) &&
      marshal_dump == Primitive.call_private(other.marshal_dump)
  end

  private

  def state = marshal_dump[0]
  def left = marshal_dump[1]

  def initialize_copy(other)
    super
    marshal_load(Primitive.call_private(other.marshal_dump))
  end

  def marshal_load(parts)
    Primitive.check_frozen(self)
    raise TypeError, "wrong argument type #{parts.class} (expected Array)" unless Primitive.is_array(parts)
    raise ArgumentError, "wrong dump data" unless parts.size.between?(1, 3)

    Primitive.random_restore(self, Primitive.to_int(parts[0]), parts[1] || 1, Primitive.to_int(parts[2] || 0))
    self
  end
end

module Kernel
  module_function

  def rand(limit = nil)
    return Primitive.random_fraction(nil, false) unless limit
    return Random.__in_range(nil, limit) if Primitive.is_range(limit)

    limit = Primitive.to_int(limit).abs
    limit == 0 ? Primitive.random_fraction(nil, false) : Random.__up_to(nil, limit - 1)
  end

  def srand(seed = Primitive.random_new_seed) = Random.srand(seed)
end
