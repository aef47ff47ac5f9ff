# The Enumerable methods that run a block on each element.
#
# `specialize!` copies these methods into Array, Hash and Range, with each `each do ... end` turned into the loop of
# that class's walk.rb. So a method here has no other block and no `next`, and leaves alone the names in those files.
module Enumerable
  def each_with_index(*arguments)
    return Enumerator.__over_all(self, :each_with_index, :size, arguments) unless block_given?

    index = -1
    each(*arguments) do |packed|
      yield(packed, index += 1)
    end
    self
  end

  def each_with_object(memo)
    return Enumerator.__over(self, :each_with_object, :size, memo) unless block_given?

    each do |packed|
      yield(packed, memo)
    end
    memo
  end

  def map(&block)
    return Enumerator.__over(self, :map, :size) unless block_given?
    return __map_pairs(&block) if Primitive.block_arity(block) == 2 && !Primitive.is_lambda(block)

    capacity = 0
    result = Primitive.array_new(capacity)
    each do |*values|
      Primitive.array_push(result, yield(*values))
    end
    result
  end
  alias collect map

  # An `each` may ask its block's arity, to choose between yielding one value and two.
  def __map_pairs
    capacity = 0
    result = Primitive.array_new(capacity)
    each { |first, second| Primitive.array_push(result, yield(first, second)) }
    result
  end

  def flat_map
    return Enumerator.__over(self, :flat_map, :size) unless block_given?

    result = []
    each do |*values|
      value = yield(*values)
      list = Primitive.is_array(value) ? value : Primitive.try_to_ary(value)
      list ? Primitive.array_append(result, list) : Primitive.array_push(result, value)
    end
    result
  end
  alias collect_concat flat_map

  def filter_map
    return Enumerator.__over(self, :filter_map, :size) unless block_given?

    result = []
    each do |*values|
      value = yield(*values)
      Primitive.array_push(result, value) if value
    end
    result
  end

  def select
    return Enumerator.__over(self, :select, :size) unless block_given?

    result = []
    each do |packed|
      Primitive.array_push(result, packed) if yield(packed)
    end
    result
  end
  alias filter select

  def reject
    return Enumerator.__over(self, :reject, :size) unless block_given?

    result = []
    each do |packed|
      Primitive.array_push(result, packed) unless yield(packed)
    end
    result
  end

  def partition
    return Enumerator.__over(self, :partition, :size) unless block_given?

    chosen = []
    others = []
    each do |packed|
      Primitive.array_push(yield(packed) ? chosen : others, packed)
    end
    [chosen, others]
  end

  def group_by
    return Enumerator.__over(self, :group_by, :size) unless block_given?

    groups = {}
    each do |packed|
      key = yield(packed)
      group = Primitive.hash_lookup(groups, key)
      Primitive.is_undefined(group) ? Primitive.hash_store(groups, key, [packed]) : Primitive.array_push(group, packed)
    end
    groups
  end

  def to_h(*arguments)
    result = {}
    each(*arguments) do |*values|
      pair = block_given? ? yield(*values) : (values.size > 1 ? values : values[0])
      pair = Primitive.to_pair(pair) unless Primitive.is_array(pair) && Primitive.array_length(pair) == 2
      Primitive.hash_store(result, Primitive.array_at(pair, 0), Primitive.array_at(pair, 1))
    end
    result
  end

  def uniq
    return __uniq unless block_given?

    seen = {}
    result = []
    each do |*values|
      Primitive.array_push(result, (values.size > 1 ? values : values[0])) if Primitive.set_insert(seen, yield(*values))
    end
    result
  end
  alias __uniq_by uniq

  def take_while
    return Enumerator.__over(self, :take_while, nil) unless block_given?

    result = []
    each do |*values|
      return result unless yield(*values)

      Primitive.array_push(result, (values.size > 1 ? values : values[0]))
    end
    result
  end

  def drop_while
    return Enumerator.__over(self, :drop_while, nil) unless block_given?

    result = []
    dropping = true
    each do |packed|
      dropping &&= yield(packed)
      Primitive.array_push(result, packed) unless dropping
    end
    result
  end

  def find(if_none = Primitive.undefined)
    return Enumerator.__over(self, :find, nil, if_none) unless block_given?

    each do |packed|
      return packed if yield(packed)
    end
    if_none&.call unless Primitive.is_undefined(if_none)
  end
  alias detect find

  def find_index(item = Primitive.undefined)
    return __index_of(item, block_given?) unless Primitive.is_undefined(item)
    return Enumerator.__over(self, :find_index, nil) unless block_given?

    index = 0
    each do |*values|
      return index if yield(*values)

      index += 1
    end
    nil
  end

  def count(item = Primitive.undefined)
    return __count(item, block_given?) unless block_given? && Primitive.is_undefined(item)

    count = 0
    each do |*values|
      count += 1 if yield(*values)
    end
    count
  end

  def any?(pattern = Primitive.undefined)
    return __matches(pattern, true, 1, block_given?) == 1 unless block_given? && Primitive.is_undefined(pattern)

    each do |*values|
      return true if yield(*values)
    end
    false
  end

  def all?(pattern = Primitive.undefined, &block) = __count_up_to(1, false, pattern, &block) == 0
  def none?(pattern = Primitive.undefined, &block) = __count_up_to(1, true, pattern, &block) == 0
  def one?(pattern = Primitive.undefined, &block) = __count_up_to(2, true, pattern, &block) == 1

  # How many elements have the truth `wanted`, as far as `enough`.
  def __count_up_to(enough, wanted, pattern)
    return __matches(pattern, wanted, enough, block_given?) unless block_given? && Primitive.is_undefined(pattern)

    count = 0
    each do |*values|
      return count if (yield(*values) ? wanted : !wanted) && (count += 1) == enough
    end
    count
  end

  def inject(memo = Primitive.undefined, operator = Primitive.undefined)
    return __inject(memo, operator, block_given?) unless block_given? && Primitive.is_undefined(operator)

    each do |packed|
      memo = Primitive.is_undefined(memo) ? packed : yield(memo, packed)
    end
    memo unless Primitive.is_undefined(memo)
  end
  alias reduce inject

  # From the first Float on, the sum is `high`, and `low` gathers what rounding takes from it. They have variables of
  # their own so that compiled code keeps them unboxed.
  def sum(total = 0)
    return __sum(total) unless block_given?

    floating = false
    high = low = 0.0
    each do |packed|
      value = yield(packed)
      if Primitive.is_float(value) && !floating && (Primitive.is_fixnum(total) || Primitive.is_real(total))
        floating = true
        high = 1.0 * total
        low = 0.0
      end
      if !floating
        total += value
      elsif Primitive.is_float(value) || Primitive.is_fixnum(value) || Primitive.is_real(value)
        term = Primitive.is_float(value) ? value : 1.0 * value
        rounded = high + term
        part = rounded - high
        low += (high - (rounded - part)) + (term - part)
        high = rounded
      else
        floating = false
        total = high + value
      end
    end
    return total unless floating

    high * 0.0 == 0.0 ? high + low : high
  end
  alias __sum_of sum

  def min_by(count = nil, &block)
    return __extremes_by(:min_by, count, &block) if count || !block_given?

    best = nil
    best_key = Primitive.undefined
    each do |packed|
      key = yield(packed)
      order = Primitive.is_undefined(best_key) ? -1 : key <=> best_key
      if (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, key, best_key)) < 0
        best = packed
        best_key = key
      end
    end
    best
  end

  def max_by(count = nil, &block)
    return __extremes_by(:max_by, count, &block) if count || !block_given?

    best = nil
    best_key = Primitive.undefined
    each do |packed|
      key = yield(packed)
      order = Primitive.is_undefined(best_key) ? 1 : key <=> best_key
      if (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, key, best_key)) > 0
        best = packed
        best_key = key
      end
    end
    best
  end

  def sort_by
    return Enumerator.__over(self, :sort_by, :size) unless block_given?

    capacity = 0
    elements = Primitive.array_new(capacity)
    keys = Primitive.array_new(capacity)
    each do |packed|
      Primitive.array_push(keys, yield(packed))
      Primitive.array_push(elements, packed)
    end
    elements.__sorted_by(keys, nil, false)
  end

  private

  # The element that the block, which compares two, puts last (`sign` is 1) or first (-1).
  def __extreme(sign)
    best = Primitive.undefined
    each do |packed|
      order = Primitive.is_undefined(best) ? sign : yield(packed, best)
      order = Primitive.to_order(order, packed, best) unless Primitive.is_fixnum(order)
      best = packed if sign > 0 ? order > 0 : order < 0
    end
    best unless Primitive.is_undefined(best)
  end
end
