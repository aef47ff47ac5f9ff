# What a Range holds, answered from its ends where that is possible.
class Range
  def ===(value)
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    unless Primitive.is_fixnum(value) && Primitive.is_fixnum(first) && Primitive.is_fixnum(last)
      return Primitive.range_covers(self, value)
    end

    first <= value && (Primitive.range_is_exclusive(self) ? value < last : value <= last)
  end
  alias __covers? ===

  def cover?(value) = Primitive.is_range(value) ? __covers_range?(value) : __covers?(value)

  def include?(value)
    first = Primitive.range_begin(self)
    return __covers?(value) if Primitive.is_fixnum(first) || __linear?(first)

    last = Primitive.range_end(self)
    return __covers?(value) if __linear?(last)
    return true if first.nil? && last.nil? && (Primitive.is_a(value, Numeric) || Primitive.is_a(value, Time))

    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if first.nil? || last.nil?
    return super unless Primitive.is_string(first) && Primitive.is_string(last)

    text = String.try_convert(value)
    return false unless text
    return super(text) unless first.bytesize == 1 && last.bytesize == 1 && first.ascii_only? && last.ascii_only?

    text.bytesize == 1 && __covers?(text)
  end
  alias member? include?

  def overlap?(other)
    unless Primitive.is_range(other)
      raise TypeError, "wrong argument type #{Primitive.class_of(other)} (expected Range)"
    end

    first = Primitive.range_begin(self)
    other_first = Primitive.range_begin(other)
    return false unless __reaches?(other_first) && other.__reaches?(first)

    if !first.nil? && !other_first.nil?
      return false if (first <=> other_first).nil?
    elsif first.nil? && other_first.nil?
      last = Primitive.range_end(self)
      other_last = Primitive.range_end(other)
      return false if !last.nil? && !other_last.nil? && (last <=> other_last).nil?
    end
    __reaches?(first) && other.__reaches?(other_first)
  end

  def size
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    if Primitive.is_integer(first)
      first.__step_count(last, 1, Primitive.range_is_exclusive(self)) if last.nil? || Primitive.is_a(last, Numeric)
    elsif !Primitive.responds_to(first, :succ)
      __cannot_iterate(first)
    end
  end

  def first(count = Primitive.undefined)
    first = Primitive.range_begin(self)
    raise RangeError, "cannot get the first element of beginless range" if first.nil?
    return first if Primitive.is_undefined(count)

    count = Primitive.to_length(count)
    result = []
    each do |element|
      Primitive.array_push(result, element) if count > 0
      break if Primitive.array_length(result) >= count
    end
    result
  end

  def last(count = Primitive.undefined)
    last = Primitive.range_end(self)
    raise RangeError, "cannot get the last element of endless range" if last.nil?
    return last if Primitive.is_undefined(count)
    return to_a.last(count) unless __integers? && Primitive.has_core_each(self)

    last -= 1 if Primitive.range_is_exclusive(self)
    ([Primitive.range_begin(self), last - Primitive.to_length(count) + 1].max..last).to_a
  end

  def min(count = Primitive.undefined)
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    raise RangeError, "cannot get the minimum of beginless range" if first.nil?

    if block_given?
      raise RangeError, "cannot get the minimum of endless range with custom comparison method" if last.nil?

      return Primitive.is_undefined(count) ? super() : super
    end
    return first(count) unless Primitive.is_undefined(count)
    return first if last.nil?

    order = Primitive.compare(first, last)
    first if order < 0 || order == 0 && !Primitive.range_is_exclusive(self)
  end

  def max(count = Primitive.undefined)
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    exclusive = Primitive.range_is_exclusive(self)
    raise RangeError, "cannot get the maximum of endless range" if last.nil?

    if block_given? || exclusive && !Primitive.is_a(last, Numeric)
      raise RangeError, "cannot get the maximum of beginless range with custom comparison method" if first.nil?

      return Primitive.is_undefined(count) ? super() : super
    end
    return reverse_each.first(Primitive.to_length(count)) unless Primitive.is_undefined(count)

    order = first.nil? ? -1 : Primitive.compare(first, last)
    return if order > 0
    return last unless exclusive
    raise TypeError, "cannot exclude non Integer end value" unless Primitive.is_integer(last)
    return if order == 0
    unless first.nil? || Primitive.is_integer(first)
      raise TypeError, "cannot exclude end value with non Integer begin value"
    end

    last - 1
  end

  def minmax = block_given? ? super : [min, max]

  def to_a
    raise RangeError, "cannot convert endless range to an array" if Primitive.range_end(self).nil?

    Primitive.range_fixnums(self) || __entries
  end
  alias entries to_a

  def to_set(*)
    raise RangeError, "cannot convert endless range to a set" if Primitive.range_end(self).nil?

    super
  end

  # Whether a Range from `first` would start before this one ends.
  def __reaches?(first)
    last = Primitive.range_end(self)
    first.nil? || last.nil? || Primitive.range_order(first, last) < (Primitive.range_is_exclusive(self) ? 0 : 1)
  end

  private

  def __integers? = Primitive.is_integer(Primitive.range_begin(self)) && Primitive.is_integer(Primitive.range_end(self))

  def __linear?(value) = Primitive.is_a(value, Numeric) || Primitive.is_a(value, Time) || Integer.try_convert(value)

  def __count(item, has_block)
    return super unless Primitive.is_undefined(item)
    return Float::INFINITY if Primitive.range_begin(self).nil? || Primitive.range_end(self).nil?

    __integers? ? size : super
  end

  def __sum(total)
    return super unless __integers? && Primitive.is_integer(total)

    first = Primitive.range_begin(self)
    last = Primitive.range_is_exclusive(self) ? Primitive.range_end(self) - 1 : Primitive.range_end(self)
    last < first ? total : total + (last - first + 1) * (last + first) / 2
  end

  def __reverse_size
    first = Primitive.range_begin(self)
    last = Primitive.range_end(self)
    __cannot_iterate(last) if last.nil?
    if Primitive.is_integer(first)
      Primitive.is_a(last, Numeric) ? size : __cannot_iterate(last)
    elsif first.nil?
      Primitive.is_integer(last) ? Float::INFINITY : __cannot_iterate(last)
    elsif !Primitive.responds_to(first, :succ)
      __cannot_iterate(last)
    end
  end

  def __covers_range?(other)
    last = Primitive.range_end(self)
    other_first = Primitive.range_begin(other)
    other_last = Primitive.range_end(other)
    return false if !last.nil? && other_last.nil? || !Primitive.range_begin(self).nil? && other_first.nil?
    return false unless other.__reaches?(other_first) && (other_first.nil? || __covers?(other_first))

    order = last.nil? ? (other_last.nil? ? 0 : 1) : last <=> other_last
    return false if order.nil?

    order = Primitive.to_order(order, last, other_last)
    exclusive = Primitive.range_is_exclusive(self)
    return order >= 0 if exclusive == Primitive.range_is_exclusive(other)
    return order > 0 if exclusive
    return true if order >= 0

    greatest = begin
      other.max
    rescue TypeError
      nil
    end
    !greatest.nil? && Primitive.range_order(last, greatest) >= 0
  end
end
