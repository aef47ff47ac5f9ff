# Marshal's entry points, and what it needs of the numbers that are written in Ruby.

module Marshal
  module_function

  def dump(object, port = Primitive.undefined, limit = Primitive.undefined)
    return Primitive.marshal_dump(object, -1) if Primitive.is_undefined(port)

    if Primitive.is_undefined(limit)
      return Primitive.marshal_dump(object, port) if Primitive.is_fixnum(port)

      limit = nil
    end
    raise TypeError, "instance of IO needed" unless port.respond_to?(:write)

    port.binmode if port.respond_to?(:binmode)
    port.write(Primitive.marshal_dump(object, limit.nil? ? -1 : limit))
    port
  end

  def self.load(source, proc = nil, freeze: false)
    data = String.try_convert(source)
    unless data
      raise TypeError, "instance of IO needed" unless source.respond_to?(:getbyte) && source.respond_to?(:read)

      source.binmode if source.respond_to?(:binmode)
    end
    Primitive.marshal_load(data || source, proc, freeze)
  end

  class << self
    alias restore load
  end

  def self.__pair(parts, kind)
    raise TypeError, "wrong argument type #{Primitive.class_of(parts)} (expected Array)" unless Array === parts
    return parts if parts.size == 2

    raise ArgumentError, "marshaled #{kind} must have an array whose length is 2 but #{parts.size}"
  end
end

class Rational < Numeric
  def __marshal_load(parts)
    raise TypeError, "not an integer" unless Marshal.__pair(parts, "rational").all?(Integer)

    reduced = Rational(parts[0], parts[1])
    __fill(reduced.numerator, reduced.denominator)
  end
end

class Complex < Numeric
  def __marshal_load(parts)
    real, imaginary = Marshal.__pair(parts, "complex")
    __fill(real, imaginary)
  end
end
