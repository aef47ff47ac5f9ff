# A Set keeps its elements as the keys of `@table`. A subclass sees every new element in `add`.
class Set
  include Enumerable

  def self.[](*elements) = new(elements)

  private def initialize(elements = nil)
    Primitive.check_frozen(self)
    return self if elements.nil?
    return __merge(elements) unless block_given?

    __each_of(elements) { |element| add(yield(element)) }
    self
  end

  private def initialize_copy(other)
    return self if Primitive.same(self, other)

    super
    @table = Primitive.hash_copy(other.__table)
    self
  end

  def size = Primitive.hash_size(@table)
  alias length size

  def empty? = Primitive.hash_size(@table) == 0

  def include?(element) = !Primitive.is_undefined(Primitive.hash_lookup(@table, element))
  alias member? include?
  alias === include?

  def add(element)
    Primitive.check_frozen(self)
    Primitive.hash_store(@table, element, true)
    self
  end
  alias << add

  def add?(element)
    Primitive.check_frozen(self)
    return (add(element) unless include?(element)) unless Primitive.same(Primitive.class_of(self), Set)

    size = Primitive.hash_size(@table)
    Primitive.hash_store(@table, element, true)
    self if Primitive.hash_size(@table) != size
  end

  def delete(element)
    Primitive.check_frozen(self)
    @table.delete(element)
    self
  end

  def delete?(element)
    Primitive.check_frozen(self)
    delete(element) if include?(element)
  end

  def clear
    Primitive.check_frozen(self)
    @table.clear
    self
  end

  def replace(other)
    __check_idle("cannot replace set during iteration")
    if Primitive.is_a(other, Set)
      @table.replace(other.__table)
    else
      __check_enumerable(other)
      clear.merge(other)
    end
    self
  end

  def merge(*others, **nil)
    __check_idle("cannot add to set during iteration")
    others.each { |other| __merge(other) }
    self
  end

  def subtract(other)
    Primitive.check_frozen(self)
    __each_of(other) { |element| delete(element) }
    self
  end

  def compare_by_identity
    return self if compare_by_identity?

    __check_idle("compare_by_identity during iteration")
    @table.compare_by_identity
    self
  end

  def compare_by_identity? = @table.compare_by_identity?

  def reset
    __check_idle("reset during iteration")
    @table.rehash
    self
  end

  def each(&block)
    return Enumerator.__over(self, :each, :size) unless block_given?

    @table.each_key(&block)
    self
  end

  def to_a = @table.keys

  def to_set(*arguments, &block) = arguments.empty? && !block && instance_of?(Set) ? self : super

  def join(separator = nil) = to_a.join(separator)

  def collect!
    return Enumerator.__over(self, :collect!, :size) unless block_given?

    Primitive.check_frozen(self)
    result = __new_set
    each { |element| result << yield(element) }
    replace(result)
  end
  alias map! collect!

  def classify
    return Enumerator.__over(self, :classify, :size) unless block_given?

    classes = {}
    each { |element| (classes[yield(element)] ||= __new_set) << element }
    classes
  end

  def divide(&block)
    return Enumerator.__over(self, :divide, :size) unless block_given?

    Set.new(block.arity == 2 ? __components(&block) : classify(&block).values)
  end

  def flatten = __flatten_into(__new_set, [])

  def flatten! = (replace(flatten) if any?(Set))

  def |(other) = dup.merge(other)
  alias + |
  alias union |

  def -(other) = __plain_pair?(other) ? __sifted(@table, other.__table, false) : dup.subtract(other)
  alias difference -

  def &(other)
    if __plain_pair?(other)
      return other.size > size ? __sifted(@table, other.__table, true) : __sifted(other.__table, @table, true)
    end

    result = __new_set
    if Primitive.is_a(other, Set) && other.size > size
      each { |element| result << element if other.include?(element) }
    else
      __each_of(other) { |element| result << element if include?(element) }
    end
    result
  end
  alias intersection &

  def ^(other)
    if __plain_pair?(other)
      result = __sifted(@table, other.__table, false)
      Primitive.set_sift(result.__table, other.__table, @table, false)
      return result
    end

    result = dup
    other = __new_set.merge(other) unless Primitive.is_a(other, Set)
    other.each { |element| result.add?(element) || result.delete(element) }
    result
  end

  def ==(other)
    return true if Primitive.same(self, other)

    Primitive.is_a(other, Set) && @table == other.__table
  end
  alias eql? ==

  def hash = @table.hash

  def subset?(other) = size <= __set(other).size && __within?(other)
  alias <= subset?

  def proper_subset?(other) = size < __set(other).size && __within?(other)
  alias < proper_subset?

  def superset?(other) = size >= __set(other).size && other.__within?(self)
  alias >= superset?

  def proper_superset?(other) = size > __set(other).size && other.__within?(self)
  alias > proper_superset?

  def <=>(other)
    return unless Primitive.is_a(other, Set)

    order = size <=> other.size
    order if order <= 0 ? __within?(other) : other.__within?(self)
  end

  def intersect?(other)
    return any? { |element| other.include?(element) } if Primitive.is_a(other, Set) && size < other.size
    raise ArgumentError, "value must be enumerable" unless Primitive.is_a(other, Enumerable)

    other.any? { |element| include?(element) }
  end

  def disjoint?(other) = !intersect?(other)

  def inspect
    elements = Primitive.unless_recursive(self, :__inspect_elements) || "..."
    name = Primitive.class_of(self)
    name.equal?(Set) || name <= CoreSet ? "#{name}[#{elements}]" : "#<#{name}: {#{elements}}>"
  end
  alias to_s inspect

  def __table = @table

  def __within?(other) = all? { |element| other.include?(element) }

  def __flatten_into(result, open_sets)
    raise ArgumentError, "tried to flatten recursive Set" if open_sets.any? { |set| Primitive.same(set, self) }

    open_sets = [*open_sets, self]
    each { |element| Primitive.is_a(element, Set) ? element.__flatten_into(result, open_sets) : result << element }
    result
  end

  private

  def __new_set = Primitive.class_of(self).new

  def __plain_pair?(other)
    instance_of?(Set) && Primitive.same(Primitive.class_of(other), Set) && !compare_by_identity? &&
      !other.compare_by_identity?
  end

  def __sifted(source, other, wanted)
    result = Primitive.allocate(Set)
    Primitive.set_sift(result.__table, source, other, wanted)
    result
  end

  def __set(other) = Primitive.is_a(other, Set) ? other : raise(ArgumentError, "value must be a set")

  def __inspect_elements = @table.keys.map! { |element| Primitive.inspect(element) }.join(", ")

  def __check_idle(complaint)
    Primitive.check_frozen(self)
    raise complaint if Primitive.hash_is_iterating(@table)
  end

  def __check_enumerable(other)
    raise ArgumentError, "value must be enumerable" unless other.respond_to?(:each_entry) || other.respond_to?(:each)
  end

  def __each_of(other, &block)
    return other.each(&block) if Primitive.is_array(other) || Primitive.is_a(other, Set)

    __check_enumerable(other)
    other.respond_to?(:each_entry) ? other.each_entry(&block) : other.each(&block)
  end

  def __merge(other)
    is_plain = Primitive.same(Primitive.class_of(self), Set)
    if is_plain && Primitive.is_array(other)
      Primitive.set_insert_all(@table, other)
    elsif is_plain && Primitive.is_a(other, Set)
      @table.update(other.__table)
    else
      __each_of(other) { |element| add(element) }
    end
    self
  end

  def __keep(wanted)
    Primitive.check_frozen(self)
    @table.__keep(wanted) { |element, _| yield(element) }
  end

  # The groups whose members can all reach each other along the relation that the block gives.
  def __components
    elements = to_a
    indexes = elements.each_index.to_a
    successors = indexes.map { |from| indexes.select { |to| from != to && yield(elements[from], elements[to]) } }
    reached = indexes.map do |start|
      seen = Set[start]
      pending = [start]
      successors[pending.pop].each { |to| pending << to if seen.add?(to) } until pending.empty?
      seen
    end
    groups = indexes.group_by { |from| indexes.find { |to| reached[from].include?(to) && reached[to].include?(from) } }
    groups.map { |_, members| __new_set.merge(elements.values_at(*members)) }
  end

  # A base for subclasses that want the behaviour of Set itself.
  class CoreSet < Set
  end
end
