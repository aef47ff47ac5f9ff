# The Hash methods that take a block. Those that it shares with Enumerable are in enumerable/loops.rb.
#
# `inline_walks!` turns each `__walk do ... end` into the loop of walk.rb, whose `cursor` is the entry's position.
class Hash
  include Enumerable

  def fetch(key, default = Primitive.undefined)
    if block_given? && !Primitive.is_undefined(default)
      Primitive.warn_plainly("block supersedes default value argument")
    end
    value = Primitive.hash_lookup(self, key)
    return value unless Primitive.is_undefined(value)
    return yield(key) if block_given?

    Primitive.is_undefined(default) ? Primitive.raise_missing_key(self, key) : default
  end
  alias __fetch fetch

  def fetch_values(*keys, &block) = keys.map { |key| __fetch(key, &block) }

  def to_proc
    hash = self
    ->(key) { Primitive.hash_index(hash, key) }
  end

  # A block that would take the pair apart gets the key and the value without one.
  def each(&block)
    return Enumerator.__over(self, :each, :size) unless block_given?

    spreads = Primitive.block_arity(block) > 1 && !Primitive.is_lambda(block)
    __walk do |key, value|
      spreads ? yield(key, value) : yield([key, value])
    end
    self
  end
  alias each_pair each

  def each_key
    return Enumerator.__over(self, :each_key, :size) unless block_given?

    __walk do |key, _|
      yield(key)
    end
    self
  end

  def each_value
    return Enumerator.__over(self, :each_value, :size) unless block_given?

    __walk do |_, value|
      yield(value)
    end
    self
  end

  shortcut def map(&block)
    return super unless block_given? && Primitive.has_core_each(self)

    spreads = Primitive.block_arity(block) > 1
    result = Primitive.array_new(Primitive.hash_size(self))
    __walk do |key, value|
      Primitive.array_push(result, spreads ? yield(key, value) : yield([key, value]))
    end
    result
  end
  alias collect map

  def select(&block)
    return Enumerator.__over(self, :select, :size) unless block_given?

    __filtered(true, &block)
  end
  alias filter select

  def reject(&block)
    return Enumerator.__over(self, :reject, :size) unless block_given?

    __filtered(false, &block)
  end

  def to_h
    return Primitive.hash_to_plain(self) unless block_given?

    result = {}
    __walk do |key, value|
      pair = yield(key, value)
      pair = Primitive.to_pair(pair) unless Primitive.is_array(pair) && Primitive.array_length(pair) == 2
      Primitive.hash_store(result, Primitive.array_at(pair, 0), Primitive.array_at(pair, 1))
    end
    result
  end

  def transform_values(&block)
    return Enumerator.__over(self, :transform_values, :size) unless block_given?

    Primitive.hash_copy(self).transform_values!(&block)
  end

  def transform_values!
    return Enumerator.__over(self, :transform_values!, :size) unless block_given?

    Primitive.check_frozen(self)
    __walk do |_, value|
      Primitive.hash_set_value_at(self, cursor, yield(value))
    end
    self
  end

  def transform_keys(renames = Primitive.undefined)
    return Enumerator.__over(self, :transform_keys, :size) if Primitive.is_undefined(renames) && !block_given?

    renames = Primitive.is_undefined(renames) ? nil : Primitive.to_hash(renames)
    result = Primitive.hash_new(Primitive.hash_size(self))
    __walk do |key, value|
      renamed = renames ? Primitive.hash_lookup(renames, key) : Primitive.undefined
      renamed = block_given? ? yield(key) : key if Primitive.is_undefined(renamed)
      Primitive.hash_store(result, renamed, value)
    end
    result
  end

  def transform_keys!(renames = Primitive.undefined)
    return Enumerator.__over(self, :transform_keys!, :size) if Primitive.is_undefined(renames) && !block_given?

    renames = Primitive.is_undefined(renames) ? nil : Primitive.to_hash(renames)
    Primitive.check_frozen(self)
    new_keys = compare_by_identity? ? Primitive.hash_empty_like(self) : Primitive.hash_new(Primitive.hash_size(self))
    Primitive.hash_copy(self).each_pair do |key, value|
      renamed = renames ? Primitive.hash_lookup(renames, key) : Primitive.undefined
      renamed = block_given? ? yield(key) : key if Primitive.is_undefined(renamed)
      __delete(key) if Primitive.is_undefined(Primitive.hash_lookup(new_keys, key))
      __store(renamed, value)
      Primitive.set_insert(new_keys, renamed)
    end
    self
  end

  def merge(*others, &block)
    merged = Primitive.hash_duplicate(self)
    block_given? ? merged.__update(*others, &block) : Primitive.hash_update(merged, others)
  end

  def update(*others, &block)
    Primitive.check_frozen(self)
    return Primitive.hash_update(self, others) unless block_given?

    index = 0
    while index < Primitive.array_length(others)
      Primitive.to_hash(Primitive.array_at(others, index)).__merge_into(self, &block)
      index += 1
    end
    self
  end
  alias merge! update
  alias __update update

  def __merge_into(target)
    __walk do |key, value|
      old = Primitive.hash_lookup(target, key)
      target.__store(key, Primitive.is_undefined(old) ? value : yield(key, old, value))
    end
  end

  # Keeps the entries for which the truth of the block is `wanted`, and answers whether any went.
  def __keep(wanted)
    Primitive.check_frozen(self)
    size = Primitive.hash_size(self)
    __walk do |key, value|
      Primitive.hash_remove_at(self, cursor) unless yield(key, value) ? wanted : !wanted
    end
    Primitive.hash_size(self) != size
  end

  private def __filtered(wanted, &block)
    result = Primitive.hash_copy(self)
    Primitive.hash_tidy(result) if result.__keep(wanted, &block)
    result
  end
end
