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
    @fiber = @lookahead = @fed = @ended = nil
    self
  end

  def __started? = !@fiber.nil?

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
      __start unless @fiber&.alive?
      values = @fiber.resume
      return values if values

      @fiber = @fed = nil
    end
    Primitive.raise_stop_iteration(@ended[0])
  end

  def __start
    __check_initialized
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
