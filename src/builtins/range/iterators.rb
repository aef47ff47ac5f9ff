# Walking a Range. The Enumerable methods over a Range of fixnums come from enumerable/loops.rb.
class Range
  include Enumerable

  def each(&block)
    return Enumerator.__over(self, :each, :size) unless block_given?

    current = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    return __each_object(&block) unless Primitive.is_fixnum(current) && Primitive.is_fixnum(last)

    last -= 1 if Primitive.range_is_exclusive(self)
    while current <= last
      yield(current)
      current += 1
    end
    self
  end

  def reverse_each
    return Enumerator.__over(self, :reverse_each, :__reverse_size) unless block_given?

    first = Primitive.range_begin(self)
    current = Primitive.range_end(self)
    __cannot_iterate(current) if current.nil?
    return super unless Primitive.is_integer(current) && (Primitive.is_integer(first) || first.nil?)

    current -= 1 if Primitive.range_is_exclusive(self)
    while first.nil? || current >= first
      yield(current)
      current -= 1
    end
    self
  end

  def step(stride = Primitive.undefined, &block)
    current = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    unless block_given? && Primitive.is_fixnum(current) && Primitive.is_fixnum(last) &&
           Primitive.is_fixnum(stride) && stride > 0
      return __step(:step, stride, &block)
    end

    last -= 1 if Primitive.range_is_exclusive(self)
    while current <= last
      yield(current)
      current += stride
    end
    self
  end

  def %(stride, &block) = __step(:%, stride, &block)

  def bsearch(&block)
    low = Primitive.range_begin(self)
    high = Primitive.range_end(self)
    in_floats = Primitive.is_float(low) || Primitive.is_float(high)
    in_integers = Primitive.is_integer(low.nil? ? high : low) && (Primitive.is_integer(high) || high.nil?)
    raise TypeError, "can't do binary search for #{Primitive.class_of(low)}" unless in_floats || in_integers
    return Enumerator.__over(self, :bsearch, nil) unless block_given?
    return __bsearch_floats(low, high, &block) if in_floats
    return __bsearch_outwards(low, 1, &block) if high.nil?

    high -= 1 if Primitive.range_is_exclusive(self)
    low.nil? ? __bsearch_outwards(high, -1, &block) : __bisect(low, high + 1, nil, &block)
  end

  private

  def __cannot_iterate(from) = raise(TypeError, "can't iterate from #{Primitive.class_of(from)}")

  def __each_object(&block)
    current = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    exclusive = Primitive.range_is_exclusive(self)
    if Primitive.is_integer(current) && (last.nil? || Primitive.is_integer(last) || Primitive.is_float(last))
      while last.nil? || (exclusive ? current < last : current <= last)
        yield(current)
        current += 1
      end
    elsif Primitive.is_symbol(current) && (last.nil? || Primitive.is_symbol(last))
      Range.new(current.to_s, last&.to_s, exclusive).each { |name| yield(name.to_sym) }
    elsif last && (text = String.try_convert(current))
      text.upto(last, exclusive, &block)
    else
      __cannot_iterate(current) unless Primitive.responds_to(current, :succ)
      current = current.dup if Primitive.is_string(current)
      while (order = last.nil? ? -1 : Primitive.range_order(current, last)) < 0
        yield(current)
        current = current.succ
      end
      yield(current) if order == 0 && !exclusive
    end
    self
  end

  def __step(name, given, &block)
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    from_number = Primitive.is_a(first, Numeric)
    to_number = Primitive.is_a(last, Numeric)
    from_text = Primitive.is_symbol(first) || String.try_convert(first)
    stride = given
    if Primitive.is_undefined(given)
      unless from_number || from_text || first.nil? && to_number
        raise ArgumentError, "step is required for non-numeric ranges"
      end

      stride = 1
    end
    by_number = Primitive.is_a(stride, Numeric)
    raise ArgumentError, "step can't be 0" if from_number && by_number && stride == 0

    unless block_given?
      if by_number && (from_number ? to_number || last.nil? : first.nil? && to_number)
        sequence = Primitive.allocate(Enumerator::ArithmeticSequence)
        sequence.__describe(self, name, Primitive.is_undefined(given) ? [] : [given])
        return sequence.__span(first, last, stride, Primitive.range_is_exclusive(self))
      end
      raise ArgumentError, "#step for non-numeric beginless ranges is meaningless" if first.nil?

      return Enumerator.__over(self, name, nil, given)
    end
    raise ArgumentError, "#step iteration for beginless ranges is meaningless" if first.nil?

    if from_number && by_number && (to_number || last.nil?)
      first.__progress(last, stride, stride < 0, Primitive.range_is_exclusive(self), &block)
    elsif from_text && Primitive.is_fixnum(stride)
      __every(stride, &block)
    else
      __step_by_adding(first, last, stride, &block)
    end
    self
  end

  def __every(stride)
    raise ArgumentError, stride == 0 ? "step can't be 0" : "step can't be negative" if stride <= 0

    index = -1
    __each_object { |element| yield(element) if (index += 1) % stride == 0 }
  end

  def __step_by_adding(current, last, stride)
    direction = last.nil? ? -1 : Primitive.range_order(current, last)
    return unless last.nil? || direction == 0 || direction == Primitive.range_order(current, current + stride)

    order = direction
    while order == direction && order != 0
      yield(current)
      current += stride
      order = Primitive.range_order(current, last) unless last.nil?
    end
    yield(current) if order == 0 && !Primitive.range_is_exclusive(self)
  end

  # Doubles the distance from the one end until the answer lies between.
  def __bsearch_outwards(origin, distance, &block)
    while true
      probe = origin + distance
      verdict = yield(probe)
      direction = verdict ? Primitive.same(verdict, true) ? -1 : Primitive.search_direction(verdict) : 1
      return probe if direction == 0
      return __bisect(origin, probe + 1, nil, &block) if distance > 0 && direction < 0
      return __bisect(probe, origin + 1, nil, &block) if distance < 0 && direction > 0

      distance *= 2
    end
  end

  def __bsearch_floats(low, high)
    low = Primitive.float_rank(low.nil? ? -Float::INFINITY : Float(low))
    high = Primitive.float_rank(high.nil? ? Float::INFINITY : Float(high))
    high += 1 unless Primitive.range_is_exclusive(self)
    rank = __bisect(low, high, nil) { |at| yield(Primitive.float_of_rank(at)) }
    Primitive.float_of_rank(rank) if rank
  end
end
