# The loops that count from one number to another.
class Integer < Numeric
  def times
    return Enumerator.__over(self, :times, self < 0 ? 0 : self) unless block_given?

    index = 0
    while index < self
      yield(index)
      index += 1
    end
    self
  end

  def upto(last)
    return Enumerator.__over(self, :upto, :__upto_size, last) unless block_given?

    current = self
    while current <= last
      yield(current)
      current += 1
    end
    self
  end

  def downto(last)
    return Enumerator.__over(self, :downto, :__downto_size, last) unless block_given?

    current = self
    while current >= last
      yield(current)
      current -= 1
    end
    self
  end

  private

  def __upto_size(last) = self > last ? 0 : __step_count(last, 1, false)

  def __downto_size(last) = self < last ? 0 : __step_count(last, -1, false)
end

class Numeric
  def step(last = Primitive.undefined, stride = Primitive.undefined, to: Primitive.undefined,
           by: Primitive.undefined, &block)
    unless block_given? && Primitive.is_fixnum(self) && Primitive.is_fixnum(last) && Primitive.is_fixnum(stride) &&
           stride != 0 && Primitive.is_undefined(to) && Primitive.is_undefined(by)
      return __step(last, stride, to, by, &block)
    end

    current = self
    while stride > 0 ? current <= last : current >= last
      yield(current)
      current += stride
    end
    self
  end

  # Yields the numbers from this one to `last`, or without end if that is nil.
  def __progress(last, stride, descending, exclusive, &block)
    if Primitive.is_float(self) || Primitive.is_float(last) || Primitive.is_float(stride)
      last = descending ? -Float::INFINITY : Float::INFINITY if last.nil?
      first = Primitive.to_double(self)
      return first.__progress_in_floats(Primitive.to_double(last), Primitive.to_double(stride), exclusive, &block)
    end

    current = self
    until last && (descending ? current < last : current > last)
      break if exclusive && last && current == last

      yield(current)
      current += stride
    end
  end

  # Each term is worked out afresh, so that errors do not add up.
  def __progress_in_floats(last, stride, exclusive)
    count = Primitive.float_step_count(self, last, stride, exclusive)
    return (yield(self) if count > 0) if stride.infinite?

    index = 0
    while index < count
      term = index * stride + self
      term = last if !exclusive && (stride >= 0 ? last < term : term < last)
      yield(term)
      index += 1
    end
  end

  # How many numbers `__progress` yields.
  def __step_count(last, stride, exclusive)
    return Float::INFINITY if last.nil?

    if Primitive.is_float(self) || Primitive.is_float(last) || Primitive.is_float(stride)
      return Primitive.float_step_count(self, last, stride, exclusive)
    end

    steps = (last - self).div(stride)
    return 0 if steps < 0

    exclusive && self + steps * stride == last ? steps : steps + 1
  end

  private

  def __step(given_last, given_stride, to, by, &block)
    raise ArgumentError, "to is given twice" unless Primitive.is_undefined(to) || Primitive.is_undefined(given_last)
    raise ArgumentError, "step is given twice" unless Primitive.is_undefined(by) || Primitive.is_undefined(given_stride)

    last = Primitive.is_undefined(to) ? given_last : to
    last = nil if Primitive.is_undefined(last)
    stride = Primitive.is_undefined(by) ? given_stride : by
    raise TypeError, "step must be numeric" if block_given? && Primitive.same(given_stride, nil)

    stride = 1 if Primitive.is_undefined(stride) || stride.nil?
    raise ArgumentError, "step can't be 0" if stride == 0

    if block_given?
      __progress(last, stride, !(stride > 0), false, &block)
      return self
    end

    arguments = []
    arguments << given_last unless Primitive.is_undefined(given_last)
    arguments << given_stride unless Primitive.is_undefined(given_stride)
    keywords = {}
    keywords[:by] = by unless Primitive.is_undefined(by)
    keywords[:to] = to unless Primitive.is_undefined(to)
    unless Primitive.is_a(stride, Numeric) && (last.nil? || Primitive.is_a(last, Numeric))
      size = proc { (stride > 0 ? self > last : self < last) ? 0 : __step_count(last, stride, false) }
      return to_enum(:step, *arguments, **keywords, &size)
    end

    arguments << keywords unless keywords.empty?
    sequence = Primitive.allocate(Enumerator::ArithmeticSequence)
    sequence.__describe(self, :step, arguments).__span(self, last, stride, false)
  end
end
