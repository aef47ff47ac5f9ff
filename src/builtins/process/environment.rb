# The methods of ENV, which alone has this module.

module Process
  module Environment
    def [](name) = Primitive.environment_get(name)

    def []=(name, value)
      Primitive.environment_set(name, value)
      value
    end
    alias store []=

    def fetch(name, default = Primitive.undefined)
      if block_given? && !Primitive.is_undefined(default)
        Primitive.warn_at_caller("block supersedes default value argument")
      end
      value = Primitive.environment_get(name)
      return value if value
      return yield name if block_given?
      return default unless Primitive.is_undefined(default)

      raise KeyError.new("key not found: \"#{name}\"", receiver: self, key: name)
    end

    def delete(name)
      key = Primitive.implicit_string(name)
      value = Primitive.environment_get(key)
      Primitive.environment_set(key, nil)
      value.nil? && block_given? ? yield(name) : value
    end

    def key?(name) = Primitive.environment_get(name) ? true : false
    alias has_key? key?
    alias include? key?
    alias member? key?

    def value?(value) = (value = String.try_convert(value)) && to_hash.value?(value)
    alias has_value? value?

    def to_hash = Primitive.environment_hash
    def to_h(&block) = to_hash.to_h(&block)
    def to_a = to_hash.to_a
    def to_s = "ENV".encode(Encoding::US_ASCII)
    def inspect = to_hash.inspect
    def keys = to_hash.keys
    def values = to_hash.values
    def size = to_hash.size
    alias length size
    def empty? = size == 0
    def invert = to_hash.invert
    def rehash = nil
    def key(value) = to_hash.key(Primitive.implicit_string(value))
    def rassoc(value) = (value = String.try_convert(value)) && to_hash.rassoc(value)
    def values_at(*names) = names.map { |name| Primitive.environment_get(name) }
    def slice(*names) = names.to_h { |name| [name, Primitive.environment_get(name)] }.compact
    def except(*names) = to_hash.except(*names.map { |name| Primitive.implicit_string(name) })

    def assoc(name)
      name = Primitive.implicit_string(name)
      value = Primitive.environment_get(name)
      value && [name, value]
    end

    def each_pair(&block) = block ? to_hash.each_pair(&block) && self : __enumerator(:each_pair)
    alias each each_pair
    def each_key(&block) = block ? to_hash.each_key(&block) && self : __enumerator(:each_key)
    def each_value(&block) = block ? to_hash.each_value(&block) && self : __enumerator(:each_value)
    def select(&block) = block ? to_hash.select(&block) : __enumerator(:select)
    alias filter select
    def reject(&block) = block ? to_hash.reject(&block) : __enumerator(:reject)
    def delete_if(&block) = block ? reject!(&block) || self : __enumerator(:delete_if)
    def keep_if(&block) = block ? select!(&block) || self : __enumerator(:keep_if)
    def select! = block_given? ? reject! { |name, value| !yield(name, value) } : __enumerator(:select!)
    alias filter! select!

    def reject!
      return __enumerator(:reject!) unless block_given?

      self if to_hash.count { |name, value| yield(name, value) && delete(name) } > 0
    end

    def __enumerator(name) = Primitive.sized_enumerator(self, name, :size)

    def clear
      keys.each { |name| Primitive.environment_set(name, nil) }
      self
    end

    def shift = (name = keys.first) && [name, delete(name)]

    def update(*others)
      others.each do |other|
        __pairs(other).each do |name, value|
          value = yield name, self[name], value if block_given? && key?(name)
          Primitive.environment_set(name, value)
        end
      end
      self
    end
    alias merge! update

    def replace(other)
      other = __pairs(other).to_h { |name, value| [Primitive.implicit_string(name), Primitive.implicit_string(value)] }
      stale = keys.map(&:b) - other.keys.map(&:b)
      update(other)
      stale.each { |name| delete(name) }
      self
    end

    def __pairs(other)
      Hash.try_convert(other) ||
        raise(TypeError, "no implicit conversion of #{Primitive.operand_name(other)} into Hash")
    end

    def freeze = raise(TypeError, "ENV cannot be frozen")
    def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")

    def clone(freeze: nil)
      if [true, false, nil].include?(freeze)
        raise TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash"
      end

      raise ArgumentError, "unexpected value for freeze: #{Primitive.class_of(freeze)}"
    end
  end
  private_constant :Environment
end
