# Enumerable's sorting and extremes.
module Enumerable
  def sort(&block) = __entries.sort!(&block)

  def min(count = nil, &block)
    return __entries.min(count, &block) unless count.nil?

    block_given? ? __extreme(-1, &block) : __extreme(-1) { |a, b| a <=> b }
  end

  def max(count = nil, &block)
    return __entries.max(count, &block) unless count.nil?

    block_given? ? __extreme(1, &block) : __extreme(1) { |a, b| a <=> b }
  end

  def minmax(&block) = __entries.minmax(&block)

  def minmax_by
    return Enumerator.__over(self, :minmax_by, :size) unless block_given?

    least = greatest = greatest_key = nil
    least_key = Primitive.undefined
    each do |packed|
      key = yield(packed)
      if Primitive.is_undefined(least_key)
        least = greatest = packed
        least_key = greatest_key = key
      elsif Primitive.compare(key, least_key) < 0
        least = packed
        least_key = key
      elsif Primitive.compare(key, greatest_key) > 0
        greatest = packed
        greatest_key = key
      end
    end
    [least, greatest]
  end

  private

  def __extremes_by(name, count)
    return Enumerator.__over(self, name, :size, count.nil? ? Primitive.undefined : count) unless block_given?

    count = Primitive.to_extremes_count(count)
    return [] if count == 0

    elements = []
    keys = []
    each do |packed|
      Primitive.array_push(keys, yield(packed))
      Primitive.array_push(elements, packed)
    end
    elements.__sorted_by(keys, count, Primitive.same(name, :max_by))
  end

  # Searches the Integers from `low` up to, but without, `high`; or the elements of `list` at those indexes.
  private def __bisect(low, high, list)
    found = nil
    while low < high
      middle = (list ? low + high : low + high - 1) >> 1
      verdict = yield(list ? Primitive.array_at(list, middle) : middle)
      if !verdict
        low = middle + 1
      elsif Primitive.same(verdict, true)
        found = high = middle
      else
        verdict = Primitive.search_direction(verdict) unless Primitive.is_fixnum(verdict)
        return middle if verdict == 0

        verdict < 0 ? high = middle : low = middle + 1
      end
    end
    found
  end
end
