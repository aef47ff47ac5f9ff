# `next` and `peek`: the call runs in a Fiber, which hands over each element.
class Enumerator
  def next
    Primitive.check_frozen(self)
    __pack(__advance)
  end

  def next_values
    Primitive.check_frozen(self)
    __advance
  end

  def peek
    Primitive.check_frozen(self)
    values = @lookahead ||= __advance
    __pack(Primitive.array_copy(values))
  end

  def peek_values
    Primitive.check_frozen(self)
    Primitive.array_copy(@lookahead ||= __advance)
  end

  def feed(value)
    Primitive.check_frozen(self)
    raise TypeError, "feed value already set" if @fed

    @fed = [value]
    nil
  end

  def rewind
    Primitive.check_frozen(self)
    __check_initialized
    __rewind_source
    @fiber = @position = @lookahead = @fed = @ended = nil
    self
  end

  def __started? = !(@fiber || @position).nil?

  private

  def __rewind_source
    @receiver.__send__(:rewind) if Primitive.responds_to(@receiver, :rewind)
  end

  def __pack(values) = Primitive.array_length(values) > 1 ? values : Primitive.array_at(values, 0)

  # The values of the next yield.
  def __advance
    values = @lookahead
    if values
      @lookahead = nil
      return values
    end
    unless @ended
      __start unless @position || @fiber&.alive?
      values = @position ? __next_element : @fiber.resume
      return values if values

      @fiber = @position = @fed = nil
    end
    Primitive.raise_stop_iteration(@ended[0])
  end

  # `Array#each` needs no Fiber.
  def __next_element
    @fed = nil if @position > 0
    return [Primitive.array_at(@receiver, (@position += 1) - 1)] if @position < Primitive.array_length(@receiver)

    @ended = [@receiver]
    nil
  end

  def __start
    __check_initialized
    is_each = Primitive.same(@method, :each) && Primitive.same(@arity, 0) && instance_of?(Enumerator)
    return @position = 0 if is_each && Primitive.is_array(@receiver) && Primitive.has_core_each(@receiver)

    @fiber = Fiber.new(blocking: true) do
      result = each do |*values|
        Fiber.yield(values)
        fed = @fed
        next unless fed

        @fed = nil
        fed[0]
      end
      @ended = [result]
      nil
    end
  end
end
