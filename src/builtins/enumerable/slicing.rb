# The Enumerable methods that gather neighbouring elements into Arrays.
module Enumerable
  def each_slice(size)
    size = __window_size(size, "invalid slice size")
    return Enumerator.__over(self, :each_slice, :__slice_count, size) unless block_given?

    slice = []
    each do |packed|
      Primitive.array_push(slice, packed)
      if Primitive.array_length(slice) == size
        full = slice
        slice = Primitive.array_new(size)
        yield(full)
      end
    end
    yield(slice) if Primitive.array_length(slice) > 0
    self
  end

  def each_cons(size)
    size = __window_size(size, "invalid size")
    return Enumerator.__over(self, :each_cons, :__cons_count, size) unless block_given?

    window = []
    each do |packed|
      window.shift if Primitive.array_length(window) == size
      Primitive.array_push(window, packed)
      yield(Primitive.array_copy(window)) if Primitive.array_length(window) == size
    end
    self
  end

  def chunk(&classify)
    return Enumerator.__over(self, :chunk, :size) unless block_given?

    Enumerator.new do |output|
      run = run_key = nil
      each do |packed|
        key = classify.call(packed)
        reserved = Primitive.is_symbol(key) && key.start_with?("_")
        raise "symbols beginning with an underscore are reserved" if reserved && key != :_alone && key != :_separator

        if run && !reserved && (Primitive.same(run_key, key) || run_key == key)
          Primitive.array_push(run, packed)
        else
          output << [run_key, run] if run
          run_key = key
          run = key.nil? || Primitive.same(key, :_separator) ? nil : [packed]
        end
      end
      output << [run_key, run] if run
      nil
    end
  end

  def slice_when(&splits)
    raise ArgumentError, "tried to create Proc object without a block" unless block_given?

    __runs(splits, true)
  end

  def chunk_while(&joins)
    raise ArgumentError, "tried to create Proc object without a block" unless block_given?

    __runs(joins, false)
  end

  def slice_before(*patterns, &starts)
    raise ArgumentError, "wrong number of arguments (given #{patterns.size}, expected 0)" if starts && !patterns.empty?

    starts ||= __sole_pattern(patterns)
    Enumerator.new do |output|
      run = nil
      each do |packed|
        if starts === packed && run
          output << run
          run = nil
        end
        Primitive.array_push(run ||= [], packed)
      end
      output << run if run
      nil
    end
  end

  def slice_after(*patterns, &ends)
    raise ArgumentError, "both pattern and block are given" if ends && !patterns.empty?

    ends ||= __sole_pattern(patterns)
    Enumerator.new do |output|
      run = nil
      each do |packed|
        Primitive.array_push(run ||= [], packed)
        if ends === packed
          output << run
          run = nil
        end
      end
      output << run if run
      nil
    end
  end

  private

  def __window_size(size, complaint)
    size = Primitive.to_long(size) unless Primitive.is_fixnum(size)
    raise ArgumentError, complaint if size <= 0

    size
  end

  def __slice_count(width)
    size = __known_size
    size.nil? || Primitive.is_float(size) && size.infinite? ? size : (size + width - 1).div(width)
  end

  def __cons_count(width)
    size = __known_size
    size && (size < width ? 0 : size - width + 1)
  end

  def __sole_pattern(patterns)
    raise ArgumentError, "wrong number of arguments (given #{patterns.size}, expected 1)" unless patterns.size == 1

    patterns[0]
  end

  def __runs(test, splits_if_true)
    Enumerator.new do |output|
      run = previous = nil
      each do |packed|
        if run && (test.call(previous, packed) ? splits_if_true : !splits_if_true)
          output << run
          run = nil
        end
        Primitive.array_push(run ||= [], packed)
        previous = packed
      end
      output << run if run
      nil
    end
  end
end
