# What `Numeric#step` and `Range#step` answer without a block.
class Enumerator
  class ArithmeticSequence < Enumerator
    class << self
      undef new

      def allocate = raise(TypeError, "allocator undefined for #{self}")
    end

    def begin = @first

    def end = @last

    def step = @stride

    def exclude_end? = @exclusive

    def each(&block)
      return self unless block_given?

      current = @first
      last = @last
      stride = @stride
      unless Primitive.is_fixnum(current) && Primitive.is_fixnum(last) && Primitive.is_fixnum(stride)
        return __each_number(&block)
      end

      last += stride > 0 ? -1 : 1 if @exclusive
      while stride > 0 ? current <= last : current >= last
        yield(current)
        current += stride
      end
      self
    end

    def size
      raise TypeError, "can't iterate from NilClass" if @first.nil?

      @first.__step_count(@last, @stride, @exclusive)
    end

    def first(count = Primitive.undefined)
      return super unless Primitive.is_undefined(count)

      @first unless @first.nil? || @last && (@stride > 0 ? @first > @last : @first < @last)
    end

    def last(count = Primitive.undefined)
      raise RangeError, "cannot get the last element of endless arithmetic sequence" if @last.nil?

      total = size
      return (@first + @stride * (total - 1) if total > 0) if Primitive.is_undefined(count)

      count = [Primitive.to_length(count), total].min
      Array.new(count) { |index| @first + @stride * (total - count + index) }
    end

    def ==(other)
      Primitive.is_a(other, ArithmeticSequence) && __terms == other.__terms
    end
    alias === ==
    alias eql? ==

    def hash = __terms.hash

    def inspect
      receiver = Primitive.is_range(@receiver) ? "(#{@receiver.inspect})" : @receiver.inspect
      "(#{receiver}.#{__inspect_call(@method, @arguments)})"
    end
    alias to_s inspect

    def __describe(receiver, method, arguments) = __bind(receiver, method, arguments, nil, nil)

    def __span(first, last, stride, exclusive)
      @first = first
      @last = last
      @stride = stride
      @exclusive = exclusive
      self
    end

    def __terms = [@first, @last, @stride, @exclusive]

    private def __each_number(&block)
      raise TypeError, "can't iterate from NilClass" if @first.nil?

      @first.__progress(@last, @stride, @stride.real? && @stride < 0, @exclusive, &block)
      self
    end
  end
end
