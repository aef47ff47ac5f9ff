# Enumerable's conversions and searches, and the blockless forms of the methods in loops.rb.
module Enumerable
  alias find_all select

  def to_a(*arguments, **keywords)
    result = []
    if arguments.empty? && keywords.empty?
      each do |packed|
        Primitive.array_push(result, packed)
        nil
      end
    else
      each(*arguments, **keywords) do |packed|
        Primitive.array_push(result, packed)
        nil
      end
    end
    result
  end
  alias entries to_a

  def each_entry(*arguments)
    return Enumerator.__over_all(self, :each_entry, :size, arguments) unless block_given?

    each(*arguments) { |packed| yield(packed) }
    self
  end

  def reverse_each(*arguments, &block)
    return Enumerator.__over_all(self, :reverse_each, :size, arguments) unless block_given?

    elements = []
    each(*arguments) { |packed| Primitive.array_push(elements, packed) }
    elements.reverse_each(&block)
    self
  end

  def cycle(turns = Primitive.undefined, &block)
    return Enumerator.__over(self, :cycle, :__cycle_size, turns) unless block_given?

    turns = Primitive.is_undefined(turns) || turns.nil? ? nil : Primitive.to_long(turns)
    return if turns && turns <= 0

    seen = []
    each do |packed|
      Primitive.array_push(seen, packed)
      yield(packed)
    end
    seen.cycle(turns && turns - 1, &block)
  end

  def first(count = Primitive.undefined)
    return __take(count) unless Primitive.is_undefined(count)

    each { |packed| return packed }
    nil
  end

  def take(count) = __take(count)

  def drop(count)
    count = Primitive.to_long(count)
    raise ArgumentError, "attempt to drop negative size" if count < 0

    result = []
    each { |packed| count > 0 ? count -= 1 : Primitive.array_push(result, packed) }
    result
  end

  def include?(item)
    each { |packed| return true if Primitive.same(packed, item) || packed == item }
    false
  end
  alias member? include?

  def compact = __entries.compact

  def grep(pattern, &block) = __grep(pattern, true, &block)

  def grep_v(pattern, &block) = __grep(pattern, false, &block)

  def tally(counts = Primitive.undefined)
    counts = Primitive.is_undefined(counts) ? {} : Primitive.to_hash(counts)
    Primitive.check_frozen(counts)
    return Primitive.array_tally(self, counts) if Primitive.is_array(self) && Primitive.has_core_each(self)

    each { |packed| Primitive.tally_one(counts, packed) }
    counts
  end

  def zip(*others)
    lists = others.map { |other| Primitive.try_to_ary(other) }
    cursors = others.map { |other| Primitive.check_each(other).to_enum(:each) } unless lists.all?
    result = [] unless block_given?
    index = 0
    each do |packed|
      row = [packed]
      if cursors
        cursors.each_index { |at| Primitive.array_push(row, __next_or_nil(cursors, at)) }
      else
        lists.each { |list| Primitive.array_push(row, list[index]) }
      end
      index += 1
      result ? Primitive.array_push(result, row) : yield(others.empty? ? packed : row)
    end
    result
  end

  def to_set(set_class = Primitive.undefined, *arguments, &block)
    return Set.new(self, &block) if Primitive.is_undefined(set_class)

    Primitive.warn_plainly("passing arguments to Enumerable#to_set is deprecated")
    set_class.new(self, *arguments, &block)
  end

  private

  def __entries
    return Primitive.array_copy(self) if Primitive.is_array(self) && Primitive.has_core_each(self)

    result = []
    each { |packed| Primitive.array_push(result, packed) }
    result
  end

  def __known_size = (size if respond_to?(:size, true))

  def __cycle_size(turns = nil)
    size = __known_size
    return size if size.nil? || size == 0
    return Float::INFINITY if turns.nil?

    turns = Primitive.to_long(turns)
    turns <= 0 ? 0 : size * turns
  end

  def __take(count)
    count = Primitive.to_long(count)
    raise ArgumentError, "attempt to take negative size" if count < 0

    result = []
    return result if count == 0

    each do |packed|
      Primitive.array_push(result, packed)
      break if Primitive.array_length(result) >= count
    end
    result
  end

  def __next_or_nil(cursors, at)
    cursors[at]&.next
  rescue StopIteration
    cursors[at] = nil
  end

  # Without a block, a Regexp leaves `$~` alone.
  def __grep(pattern, wanted)
    result = []
    if !block_given? && Primitive.is_plain_regexp(pattern)
      each do |packed|
        text = Primitive.is_string(packed) || Primitive.is_symbol(packed) ? packed : String.try_convert(packed)
        Primitive.array_push(result, packed) if pattern.match?(text) == wanted
      end
    else
      each do |packed|
        Primitive.array_push(result, block_given? ? yield(packed) : packed) if pattern === packed ? wanted : !wanted
      end
    end
    result
  end

  def __uniq
    seen = {}
    result = []
    each { |packed| Primitive.array_push(result, packed) if Primitive.set_insert(seen, packed) }
    result
  end

  def __sum(total) = __sum_of(total) { |packed| packed }

  def __index_of(item, has_block)
    Primitive.warn_unused_block if has_block
    index = 0
    each do |packed|
      return index if Primitive.same(packed, item) || packed == item

      index += 1
    end
    nil
  end

  def __count(item, has_block)
    Primitive.warn_unused_block if has_block
    count = 0
    each { |packed| count += 1 if Primitive.is_undefined(item) || Primitive.same(packed, item) || packed == item }
    count
  end

  # How many elements match, or if `wanted` is false do not, counting no further than `enough`.
  def __matches(pattern, wanted, enough, has_block)
    Primitive.warn_unused_block if has_block
    count = 0
    each do |packed|
      matches = Primitive.is_undefined(pattern) ? packed : pattern === packed
      return count if (matches ? wanted : !wanted) && (count += 1) == enough
    end
    count
  end

  def __inject(memo, operator, has_block)
    Primitive.warn_if_verbose("given block not used") if has_block
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" if Primitive.is_undefined(memo)

    if Primitive.is_undefined(operator)
      operator = memo
      memo = Primitive.undefined
    end
    operator = Primitive.to_operator(operator)
    return Primitive.array_inject(self, operator, memo) if Primitive.is_array(self) && Primitive.has_core_each(self)

    each { |packed| memo = Primitive.is_undefined(memo) ? packed : Primitive.apply_operator(memo, operator, packed) }
    memo unless Primitive.is_undefined(memo)
  end
end
