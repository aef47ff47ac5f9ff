# Comparable, in Ruby so that compiled code inlines the `<=>` behind each operator.
module Comparable
  def ==(other)
    return true if Primitive.same(self, other)

    order = Primitive.compare_unless_recursive(self, other)
    !order.nil? && (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, self, other)) == 0
  end

  def <(other)
    order = self <=> other
    (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, self, other)) < 0
  end

  def <=(other)
    order = self <=> other
    (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, self, other)) <= 0
  end

  def >(other)
    order = self <=> other
    (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, self, other)) > 0
  end

  def >=(other)
    order = self <=> other
    (Primitive.is_fixnum(order) ? order : Primitive.to_order(order, self, other)) >= 0
  end

  def between?(min, max)
    if Primitive.is_fixnum(self) && Primitive.is_fixnum(min) && Primitive.is_fixnum(max)
      return self >= min && self <= max
    end

    __order(self, min) >= 0 && __order(self, max) <= 0
  end

  def clamp(min, max = Primitive.undefined)
    if Primitive.is_undefined(max)
      unless Primitive.is_range(min) && (!Primitive.range_is_exclusive(min) || Primitive.range_end(min).nil?)
        __refuse_limits(min)
      end
      max = Primitive.range_end(min)
      min = Primitive.range_begin(min)
    end
    if Primitive.is_fixnum(self) && Primitive.is_fixnum(min) && Primitive.is_fixnum(max) && min <= max
      return self < min ? min : self > max ? max : self
    end

    unless min.nil?
      if !max.nil? && __order(min, max) > 0
        raise ArgumentError, "min argument must be less than or equal to max argument"
      end

      order = __order(self, min)
      return order == 0 ? self : min if order <= 0
    end
    max.nil? || __order(self, max) <= 0 ? self : max
  end

  private

  def __order(a, b)
    order = Primitive.call_private(a <=> b)
    Primitive.is_fixnum(order) ? order : Primitive.to_order(order, a, b)
  end

  def __refuse_limits(limits)
    Kernel.raise ArgumentError, "cannot clamp with an exclusive range" if Primitive.is_range(limits)

    Kernel.raise TypeError, "wrong argument type #{Primitive.operand_name(limits)} (expected Range)"
  end
end
