# The methods of Struct and Data that yield.

class Struct
  include Enumerable

  def each
    return Primitive.sized_enumerator(self, :each, size) unless block_given?

    index = 0
    while Primitive.struct_name_at(self, index)
      yield Primitive.struct_value_at(self, index)
      index += 1
    end
    self
  end

  def each_pair
    return Primitive.sized_enumerator(self, :each_pair, size) unless block_given?

    index = 0
    while (name = Primitive.struct_name_at(self, index))
      yield [name, Primitive.struct_value_at(self, index)]
      index += 1
    end
    self
  end

  def select(&block)
    return Primitive.sized_enumerator(self, :select, size) unless block_given?

    Primitive.struct_values(self).select(&block)
  end
  alias filter select

  def to_h(&block)
    block_given? ? Primitive.struct_to_h(self).to_h(&block) : Primitive.struct_to_h(self)
  end
end

class Data
  class << self
    undef new
  end

  def to_h(&block)
    block_given? ? Primitive.struct_to_h(self).to_h(&block) : Primitive.struct_to_h(self)
  end
end
