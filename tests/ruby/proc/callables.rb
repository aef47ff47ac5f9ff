# Procs and Methods: their parameters, composition and currying.
class Base
  def scale(value, by: 2) = value * by
end

class Derived < Base
  def scale(value, by: 3, &block) = super + 1
end

scale = Derived.new.method(:scale)
p scale.arity, scale.parameters, scale.owner, scale.super_method.call(1), scale.unbind.bind_call(Derived.new, 1, by: 5)
p [1, 2].map(&scale), scale.to_proc.lambda?, 1.instance_exec(2, &scale), (scale >> :to_s.to_proc).call(1, by: 4)
p [1, 2].map(&10.method(:+)), 10.method(:+).to_proc.arity, [].method(:each).source_location, [].method(:push).parameters

add = ->(a, b, c) { a + b + c }
p add.curry[1][2, 3], (add.curry(2) rescue $!), (add << proc { 1 }).lambda?, proc { |a, (b, c), *d, e: 1| }.parameters
