# Array's sorting and extremes. Numbers, Strings, Symbols and Arrays of them are sorted in sort.rs; whatever needs Ruby
# code to compare is sorted here, where the JIT can inline the comparison.
class Array
  # Pairs of numbers, as in `[time, serial] <=> [other.time, other.serial]`, need not be allocated by compiled code.
  def <=>(other)
    if Primitive.array_length(self) == 2 && Primitive.is_array(other) && Primitive.array_length(other) == 2
      first = Primitive.array_at(self, 0)
      second = Primitive.array_at(self, 1)
      if (Primitive.is_fixnum(first) || Primitive.is_float(first)) &&
         (Primitive.is_fixnum(second) || Primitive.is_float(second))
        order = first <=> Primitive.array_at(other, 0)
        return Primitive.same(order, 0) ? second <=> Primitive.array_at(other, 1) : order
      end
    end
    Primitive.array_compare(self, other)
  end

  def sort(&block)
    return Primitive.array_copy(self).__merge_sort(&block) if block_given?

    Primitive.array_sort(self) || Primitive.array_copy(self).__sort_objects
  end
  alias __sort sort

  def sort!(&block)
    Primitive.check_frozen(self)
    __replace(__sort(&block))
  end

  def sort_by!(&block)
    return Enumerator.__over(self, :sort_by!, :size) unless block_given?

    Primitive.check_frozen(self)
    Primitive.array_length(self) > 1 ? __replace(sort_by(&block)) : self
  end

  def min(count = nil, &block)
    return __extremes(count, false, &block) unless count.nil?

    return __extreme(-1, &block) if block_given?

    Primitive.is_undefined(least = Primitive.array_min(self)) ? __extreme_object(-1) : least
  end

  def max(count = nil, &block)
    return __extremes(count, true, &block) unless count.nil?

    return __extreme(1, &block) if block_given?

    Primitive.is_undefined(most = Primitive.array_max(self)) ? __extreme_object(1) : most
  end

  def minmax(&block)
    return [__extreme(-1, &block), __extreme(1, &block)] if block_given?

    least = Primitive.array_min(self)
    Primitive.is_undefined(least) ? [__extreme_object(-1), __extreme_object(1)] : [least, Primitive.array_max(self)]
  end

  # The elements in the order of their keys: all of them, or the first `count`.
  def __sorted_by(keys, count, descending)
    Primitive.array_sort_by(self, keys, count, descending) || __sorted_by_objects(keys, count, descending)
  end

  def __sort_objects = __merge_sort { |a, b| Primitive.call_private(a <=> b) }

  # A stable sort, which uses this Array as scratch space and answers either it or another.
  def __merge_sort
    length = Primitive.array_length(self)
    from = self
    to = Primitive.array_copy(self)
    width = 1
    while width < length
      out = 0
      while out < length
        left = out
        right = middle = left + width < length ? left + width : length
        stop = middle + width < length ? middle + width : length
        while left < middle && right < stop
          a = Primitive.array_at(from, left)
          b = Primitive.array_at(from, right)
          order = yield(a, b)
          if (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, a, b)) > 0
            Primitive.array_set(to, out, b)
            right += 1
          else
            Primitive.array_set(to, out, a)
            left += 1
          end
          out += 1
        end
        rest = left < middle ? left : right
        while out < stop
          Primitive.array_set(to, out, Primitive.array_at(from, rest))
          rest += 1
          out += 1
        end
      end
      from, to = to, from
      width += width
    end
    from
  end

  # The first `count` of a stable sort, or of its reverse. Whenever a batch fills up, its better part stays and sets the
  # bar for the rest.
  def __foremost(count, descending, &block)
    kept = []
    bar = Primitive.undefined
    index = 0
    while index < Primitive.array_length(self)
      element = Primitive.array_at(self, index)
      index += 1
      unless Primitive.is_undefined(bar)
        order = yield(element, bar)
        order = Primitive.to_order(order, element, bar) unless Primitive.is_fixnum(order)
        next if descending ? order < 0 : order >= 0
      end
      Primitive.array_push(kept, element)
      next if count == 0 || Primitive.array_length(kept) < count * 2 + 8

      kept = kept.__merge_sort(&block)
      kept = descending ? kept.last(count) : kept.first(count)
      bar = Primitive.array_at(kept, descending ? 0 : count - 1)
    end
    kept = kept.__merge_sort(&block)
    (descending ? kept.reverse! : kept).first(count)
  end

  private

  def __extreme_object(sign)
    __extreme(sign) do |element, best|
      order = Primitive.call_private(best <=> element)
      -(Primitive.is_fixnum(order) ? order : Primitive.to_order(order, best, element))
    end
  end

  def __extremes(count, descending, &block)
    count = Primitive.to_extremes_count(count)
    block_given? ? __foremost(count, descending, &block) : __sorted_by(self, count, descending)
  end

  def __sorted_by_objects(keys, count, descending)
    count ||= Primitive.array_length(keys)
    ranks = Primitive.array_of_indexes(Primitive.array_length(keys)).__foremost(count, descending) do |left, right|
      a = Primitive.array_at(keys, left)
      b = Primitive.array_at(keys, right)
      order = Primitive.call_private(a <=> b)
      Primitive.is_fixnum(order) ? order : Primitive.to_order(order, a, b)
    end
    Primitive.array_pick(self, ranks, count)
  end
end
