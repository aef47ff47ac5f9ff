# The Ruby side of ObjectSpace and its weak maps. Iterators walk a snapshot, since a collection may come at any time.

module ObjectSpace
  class WeakMap
    include Enumerable

    def each
      Primitive.weak_map_pairs(self).each { |key, value| yield key, value }
      self
    end
    alias each_pair each

    def each_key
      keys.each { |key| yield key }
      self
    end

    def each_value
      values.each { |value| yield value }
      self
    end

    def keys = Primitive.weak_map_pairs(self).map { |key, _| key }
    def values = Primitive.weak_map_pairs(self).map { |_, value| value }
  end

  class WeakKeyMap
  end

  module_function

  def garbage_collect(full_mark: true, immediate_mark: true, immediate_sweep: true) = Primitive.gc_start(full_mark)

  def each_object(kind = nil)
    return Primitive.enumerator(self, :each_object, kind) unless block_given?

    Primitive.objects_of(kind).each { |object| yield object }.size
  end
end
