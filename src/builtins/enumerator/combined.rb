# The Enumerators that are made of several enumerables.
class Enumerator
  class Chain < Enumerator
    private def initialize(*parts)
      @parts = parts
      @entered = 0
      self
    end

    private def initialize_copy(other) = super

    def each(*arguments, &block)
      return arguments.empty? ? self : Enumerator.__over_all(self, :each, nil, arguments) unless block_given?

      __check_initialized
      @parts.each_with_index do |part, index|
        @entered = index + 1 unless frozen?
        part.each(*arguments, &block)
      end
      self
    end

    def size
      __check_initialized
      @parts.sum do |part|
        size = part.size if Primitive.responds_to(part, :size)
        return size unless Primitive.is_integer(size)

        size
      end
    end

    def rewind = super

    def inspect = super

    def __initialized? = !@parts.nil?

    def __check_initialized
      raise ArgumentError, "uninitialized chain" unless @parts
    end

    private

    def __rewind_source
      @parts.first(@entered).reverse_each { |part| part.rewind if Primitive.responds_to(part, :rewind) }
      @entered = 0
    end

    def __inspect_source = @parts.inspect
  end

  class Product < Enumerator
    private def initialize(*factors, **keywords)
      unless keywords.empty?
        raise ArgumentError, "unknown keyword#{"s" if keywords.size > 1}: #{keywords.keys.map(&:inspect).join(", ")}"
      end

      @factors = factors
      self
    end

    private def initialize_copy(other) = super

    def each(&block)
      __check_initialized
      __extend([], &block) if block_given?
      self
    end

    def size
      __check_initialized
      sizes = @factors.map do |factor|
        size = factor.size if Primitive.responds_to(factor, :size)
        return 0 if Primitive.same(size, 0)

        size
      end
      sizes.inject(1, :*) if sizes.all? { |size| Primitive.is_integer(size) || Float::INFINITY.eql?(size) }
    end

    def rewind = super

    def inspect = super

    def __initialized? = !@factors.nil?

    def __check_initialized
      raise ArgumentError, "uninitialized product" unless @factors
    end

    private

    def __extend(row, &block)
      return yield(row) if row.size == @factors.size

      @factors[row.size].each_entry { |element| __extend([*row, element], &block) }
    end

    def __rewind_source
      @factors.each { |factor| factor.rewind if Primitive.responds_to(factor, :rewind) }
    end

    def __inspect_source = @factors.inspect
  end
end

module Enumerable
  def chain(*others)
    chain = Enumerator::Chain.new(self, *others)
    Primitive.is_a(self, Enumerator::Lazy) || others.any?(Enumerator::Lazy) ? chain.lazy : chain
  end
end
