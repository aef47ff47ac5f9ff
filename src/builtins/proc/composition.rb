# Procs made of other callables. Each call site gets its own copy of these blocks, so a pipeline inlines whole.

class Proc
  def to_proc = self

  def >>(other)
    Primitive.check_callable(other)
    __compose(self, other, Primitive.is_lambda(self))
  end

  def <<(other)
    Primitive.check_callable(other)
    __compose(other, self, !Primitive.is_a(other, Proc) || Primitive.is_lambda(other))
  end

  def curry(count = nil) = __curry(Primitive.curry_count(self, count), [])

  def __compose(first, second, is_lambda)
    if is_lambda
      Primitive.forwarding(->(*arguments, &block) { second.call(first.call(*arguments, &block)) })
    else
      Primitive.forwarding(proc { |*arguments, &block| second.call(first.call(*arguments, &block)) })
    end
  end

  def __curry(count, known)
    target = self
    if Primitive.is_lambda(self)
      ->(*more, &block) { target.__apply(count, [*known, *more], &block) }
    else
      proc { |*more, &block| target.__apply(count, [*known, *more], &block) }
    end
  end

  def __apply(count, arguments, &block)
    Primitive.array_length(arguments) < count ? __curry(count, arguments) : call(*arguments, &block)
  end
end

class Method
  class << self
    undef new
  end

  def >>(other) = to_proc >> other
  def <<(other) = to_proc << other
  def curry(count = nil) = to_proc.curry(count)

  # No method is in a Ruby::Box.
  def box = nil

  def __to_proc
    target = self
    Primitive.forwarding(->(*arguments, &block) { target.call(*arguments, &block) })
  end
end

class UnboundMethod
  class << self
    undef new
  end
end
