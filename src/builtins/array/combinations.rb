# Combinations, permutations and products. Each walks a list of indexes, which combinations.rs advances, over a copy.
class Array
  def combination(size)
    size = Primitive.to_long(size)
    return Enumerator.__over(self, :combination, :__combination_count, size) unless block_given?

    length = Primitive.array_length(self)
    return self if size < 0 || size > length

    elements = Primitive.array_copy(self)
    if size == 2
      # A pair is a literal, which compiled code need not allocate.
      first = 0
      while (second = first + 1) < length
        while second < length
          yield([Primitive.array_at(elements, first), Primitive.array_at(elements, second)])
          second += 1
        end
        first += 1
      end
    else
      indexes = Primitive.array_of_indexes(size)
      more = true
      while more
        yield(Primitive.array_pick(elements, indexes, size))
        more = Primitive.next_combination(indexes, length)
      end
    end
    self
  end

  def permutation(size = Primitive.undefined)
    return Enumerator.__over(self, :permutation, :__permutation_count, size) unless block_given?

    size = Primitive.is_undefined(size) || size.nil? ? Primitive.array_length(self) : Primitive.to_long(size)
    elements = Primitive.array_copy(self)
    indexes = Primitive.array_of_indexes(Primitive.array_length(elements))
    more = size >= 0 && size <= Primitive.array_length(elements)
    while more
      yield(Primitive.array_pick(elements, indexes, size))
      more = Primitive.next_permutation(indexes, size)
    end
    self
  end

  def repeated_combination(size, &block)
    size = Primitive.to_long(size)
    return __repetitions(size, true, &block) if block_given?

    Enumerator.__over(self, :repeated_combination, :__repeated_combination_count, size)
  end

  def repeated_permutation(size, &block)
    size = Primitive.to_long(size)
    return __repetitions(size, false, &block) if block_given?

    Enumerator.__over(self, :repeated_permutation, :__repeated_permutation_count, size)
  end

  def product(*others)
    lists = Primitive.product_factors(self, others)
    return Primitive.array_product(lists) unless block_given?

    indexes = Array.new(Primitive.array_length(lists), 0)
    more = lists.none?(&:empty?)
    while more
      yield(Primitive.product_row(lists, indexes))
      more = Primitive.next_product(lists, indexes)
    end
    self
  end

  private

  def __repetitions(size, ascending)
    elements = Primitive.array_copy(self)
    length = Primitive.array_length(elements)
    more = size == 0 || size > 0 && length > 0
    indexes = Array.new(size, 0) if more
    while more
      yield(Primitive.array_pick(elements, indexes, size))
      more = Primitive.next_repetition(indexes, length, ascending)
    end
    self
  end

  def __binomial(total, chosen)
    return 0 if chosen < 0 || chosen > total

    (1..[chosen, total - chosen].min).inject(1) { |count, index| count * (total - index + 1) / index }
  end

  def __combination_count(size) = __binomial(Primitive.array_length(self), size)

  def __permutation_count(size = nil)
    length = Primitive.array_length(self)
    size = size.nil? ? length : Primitive.to_long(size)
    size < 0 || size > length ? 0 : (length - size + 1..length).inject(1, :*)
  end

  def __repeated_combination_count(size) = size == 0 ? 1 : __binomial(Primitive.array_length(self) + size - 1, size)

  def __repeated_permutation_count(size) = size < 0 ? 0 : Primitive.array_length(self)**size
end
