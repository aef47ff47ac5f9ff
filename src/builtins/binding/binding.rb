# A scope that code can be evaluated in.

class Binding
  class << self
    undef new
  end

  def irb(...)
    require "irb"
    irb(...)
  end
end

class Refinement < Module
  undef append_features, prepend_features, extend_object

  private

  def include(*) = raise(TypeError, "Refinement#include has been removed")
  def prepend(*) = raise(TypeError, "Refinement#prepend has been removed")
end

class Module
end
