# What `require "objspace"` adds.

module ObjectSpace
  module_function

  def memsize_of(object) = Primitive.memory_size(object)
  def memsize_of_all(kind = nil) = Primitive.objects_of(kind).sum { |object| Primitive.memory_size(object) }
end
