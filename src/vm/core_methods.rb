# The Ruby side of the methods that are part of how calls work.

class BasicObject
  def initialize; end
end

module Kernel
end

class Object
  include Kernel
end

class Class
  def new(...)
    instance = Primitive.allocate(self)
    Primitive.call_private(instance.initialize(...))
    instance
  end
end

class Proc
  private def __as_method_body
    body = self
    ->(*arguments, &block) { body.call(*arguments, &block) }
  end
end

class Symbol
end
