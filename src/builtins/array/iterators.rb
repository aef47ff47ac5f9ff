# Array's own iterators. Those that it shares with Enumerable are in enumerable/loops.rb.
#
# A block may resize the Array, so every loop asks for the length on each turn.
class Array
  include Enumerable

  private def initialize(size = Primitive.undefined, filler = Primitive.undefined)
    return Primitive.array_initialize(self, size, filler) unless block_given?

    size = Primitive.array_prepare(self, size, filler)
    index = 0
    while index < size
      element = yield(index)
      Primitive.check_frozen(self)
      Primitive.array_length(self) == index ? Primitive.array_push(self, element) : __store(index, element)
      index += 1
    end
    self
  end

  def each
    return Enumerator.__over(self, :each, :size) unless block_given?

    index = 0
    while index < Primitive.array_length(self)
      yield(Primitive.array_at(self, index))
      index += 1
    end
    self
  end

  def each_index
    return Enumerator.__over(self, :each_index, :size) unless block_given?

    index = 0
    while index < Primitive.array_length(self)
      yield(index)
      index += 1
    end
    self
  end

  def reverse_each
    return Enumerator.__over(self, :reverse_each, :size) unless block_given?

    index = Primitive.array_length(self)
    while index > 0
      index -= 1
      yield(Primitive.array_at(self, index))
      index = Primitive.array_length(self) if index > Primitive.array_length(self)
    end
    self
  end

  shortcut def each_slice(size)
    return super unless block_given? && Primitive.is_fixnum(size) && size > 0 && Primitive.has_core_each(self)

    index = 0
    while index < Primitive.array_length(self)
      if size == 2 && index + 1 < Primitive.array_length(self)
        yield([Primitive.array_at(self, index), Primitive.array_at(self, index + 1)])
      else
        yield(Primitive.array_window(self, index, size))
      end
      index += size
    end
    self
  end

  # A pair is a literal, which compiled code need not allocate.
  shortcut def each_cons(size)
    return super unless block_given? && Primitive.same(size, 2) && Primitive.has_core_each(self)

    previous = Primitive.array_at(self, 0) if Primitive.array_length(self) > 0
    index = 1
    while index < Primitive.array_length(self)
      element = Primitive.array_at(self, index)
      yield([previous, element])
      previous = element
      index += 1
    end
    self
  end

  def cycle(turns = Primitive.undefined)
    return Enumerator.__over(self, :cycle, :__cycle_size, turns) unless block_given?

    turns = Primitive.is_undefined(turns) || turns.nil? ? nil : Primitive.to_long(turns)
    while Primitive.array_length(self) > 0 && (turns.nil? || (turns -= 1) >= 0)
      index = 0
      while index < Primitive.array_length(self)
        yield(Primitive.array_at(self, index))
        index += 1
      end
    end
  end

  def map!
    return Enumerator.__over(self, :map!, :size) unless block_given?

    Primitive.check_frozen(self)
    index = 0
    while index < Primitive.array_length(self)
      element = yield(Primitive.array_at(self, index))
      Primitive.check_frozen(self)
      Primitive.array_set(self, index, element)
      index += 1
    end
    self
  end
  alias collect! map!

  def uniq!(&block)
    Primitive.check_frozen(self)
    return if Primitive.array_length(self) <= 1

    unique = __uniq_by(&block)
    __replace(unique) unless Primitive.array_length(unique) == Primitive.array_length(self)
  end

  def rindex(item = Primitive.undefined)
    return __rindex_of(item, block_given?) unless Primitive.is_undefined(item)
    return Enumerator.__over(self, :rindex, nil) unless block_given?

    index = Primitive.array_length(self)
    while index > 0
      index -= 1
      return index if yield(Primitive.array_at(self, index))

      index = Primitive.array_length(self) if index > Primitive.array_length(self)
    end
  end

  def rfind(if_none = Primitive.undefined)
    return Enumerator.__over(self, :rfind, nil, if_none) unless block_given?

    __reverse_each { |element| return element if yield(element) }
    if_none&.call unless Primitive.is_undefined(if_none)
  end
  alias __reverse_each reverse_each

  def bsearch(&block)
    return Enumerator.__over(self, :bsearch, nil) unless block_given?

    index = __bisect(0, Primitive.array_length(self), self, &block)
    Primitive.array_at(self, index) if index
  end

  def bsearch_index(&block)
    return Enumerator.__over(self, :bsearch_index, nil) unless block_given?

    __bisect(0, Primitive.array_length(self), self, &block)
  end

  def fetch(index, default = Primitive.undefined)
    if block_given? && !Primitive.is_undefined(default)
      Primitive.warn_plainly("block supersedes default value argument")
    end
    given = Primitive.is_fixnum(index) ? index : Primitive.to_long(index)
    length = Primitive.array_length(self)
    at = given < 0 ? given + length : given
    return Primitive.array_at(self, at) if at >= 0 && at < length
    return yield(index) if block_given?
    if Primitive.is_undefined(default)
      raise IndexError, "index #{given} outside of array bounds: #{-length}...#{length}"
    end

    default
  end

  def fetch_values(*indexes, &block) = indexes.map { |index| fetch(index, &block) }

  def fill(*arguments)
    return Primitive.array_fill(self, arguments) unless block_given?

    index, stop = Primitive.array_fill_span(self, arguments)
    while index < stop
      element = yield(index)
      break if index >= Primitive.array_length(self)

      __store(index, element)
      index += 1
    end
    self
  end

  def to_h
    result = Primitive.hash_new(Primitive.array_length(self))
    index = 0
    while index < Primitive.array_length(self)
      pair = Primitive.array_at(self, index)
      pair = yield(pair) if block_given?
      pair = Primitive.to_pair(pair, index) unless Primitive.is_array(pair) && Primitive.array_length(pair) == 2
      Primitive.hash_store(result, Primitive.array_at(pair, 0), Primitive.array_at(pair, 1))
      index += 1
    end
    result
  end

  def zip(*others)
    index = 0
    while index < Primitive.array_length(others)
      other = Primitive.array_at(others, index)
      Primitive.array_set(others, index, __zipped(other)) unless Primitive.is_array(other)
      index += 1
    end
    return Primitive.array_zip(self, others) unless block_given?

    other = Primitive.array_at(others, 0) if index == 1
    is_pair = index == 1
    index = 0
    while index < Primitive.array_length(self)
      if is_pair
        yield([Primitive.array_at(self, index), Primitive.array_at(other, index)])
      else
        yield(Primitive.array_zip_row(self, others, index))
      end
      index += 1
    end
  end

  private

  def __sum_objects(total) = __sum_of(total) { |element| element }

  def __zipped(other)
    list = Primitive.try_to_ary(other)
    return list if list

    list = []
    wanted = Primitive.array_length(self)
    Primitive.check_each(other)
    return list if wanted == 0

    other.each do |packed|
      Primitive.array_push(list, packed)
      break if Primitive.array_length(list) >= wanted
    end
    list
  end

  # Keeps the elements for which the truth of the block is `wanted`, and answers whether any went.
  def __keep(wanted)
    Primitive.check_frozen(self)
    read = kept = 0
    begin
      while read < Primitive.array_length(self)
        element = Primitive.array_at(self, read)
        if yield(element) ? wanted : !wanted
          if kept < read
            Primitive.check_frozen(self)
            Primitive.array_set(self, kept, element)
          end
          kept += 1
        end
        read += 1
      end
    ensure
      Primitive.array_close_gap(self, kept, read) if kept < read
    end
    kept < read
  end

  # `array[(first..last).step(stride)]`
  def __slice_by(sequence)
    stride = Primitive.to_long(sequence.step)
    first = sequence.begin
    last = sequence.end
    exclusive = sequence.exclude_end?
    if stride < 0
      last = Primitive.to_long(last) + 1 if exclusive && last
      first, last, exclusive = last, first, false
    end
    length = Primitive.array_length(self)
    start = first.nil? ? 0 : Primitive.to_long(first)
    stop = last.nil? ? -1 : Primitive.to_long(last)
    start += length if start < 0
    stop += length if stop < 0
    stop += 1 unless exclusive && last
    if start < 0 || start > length || stride.abs > 1 && stop - start > length
      raise RangeError, "#{sequence.inspect} out of range" if stride.abs > 1

      return
    end
    raise ArgumentError, "slice step cannot be zero" if stride == 0

    stop = length if stop > length
    count = stop > start ? (stop - start - 1) / stride.abs + 1 : 0
    Primitive.array_stride(self, stride < 0 ? stop - 1 : start, stride, count)
  end
end
