# The root of the hierarchy, and those of its methods that compiled code should inline.

class BasicObject
  def !=(other) = self == other ? false : true
end

module Kernel
  def itself = self

  def tap
    yield self
    self
  end

  def then
    return Primitive.sized_enumerator(self, :then, 1) unless block_given?

    yield self
  end
  alias yield_self then

  def !~(other) = self =~ other ? false : true

  module_function

  unavailable def syscall(*) = raise(NotImplementedError, "syscall() function is unimplemented on this machine")

  def set_trace_func(handler)
    raise TypeError, "trace_func needs to be Proc" unless handler.nil? || Primitive.is_a(handler, Proc)

    Kernel.__replace_tracer(handler && TracePoint.new(:line, :call, :return, :class, :end, :raise) do |point|
      handler.call(point.event.to_s, point.path, point.lineno, point.method_id, point.binding, point.defined_class)
    end)
    handler
  end

  def self.__replace_tracer(tracer)
    @tracer&.disable
    (@tracer = tracer)&.enable
  end

  def pp(*objects)
    require "pp"
    objects.each { |object| PP.pp(object) }
    objects.size <= 1 ? objects.first : objects
  end
end

class NilClass
  class << self
    undef new
  end

  def to_i = 0
  def to_f = 0.0
  def to_a = []
  def to_h = {}
  def to_r = Rational(0, 1)
  def rationalize(_tolerance = nil) = Rational(0, 1)
  def to_c = Complex(0, 0)
  def =~(_other) = nil
end

class TrueClass
  class << self
    undef new
  end
end

class FalseClass
  class << self
    undef new
  end
end
