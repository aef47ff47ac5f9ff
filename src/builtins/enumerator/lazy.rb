# Each lazy operation is an Enumerator over a hidden method of the stage before, which does the work while it is walked.
# `@origin` is what `inspect` shows: the source, and the name and arguments of the operation.
class Enumerator
  class Lazy < Enumerator
    private def initialize(source, size = nil, &filter)
      raise ArgumentError, "tried to call lazy new without a block" unless filter

      generator = Generator.new do |yielder, *arguments|
        source.each(*arguments) { |*values| filter.call(yielder, *values) }
      end
      __bind(generator, :each, [], nil, size).__derived_from(source, :each, [])
    end

    def lazy = self

    def force(*arguments) = to_a(*arguments)

    def eager = Primitive.allocate(Enumerator).__bind(self, :each, [], nil, :size)

    def to_enum(method = :each, *arguments, **keywords, &size)
      method = Primitive.to_operator(method)
      keywords = nil if keywords.empty?
      is_lazy = Lazy.method_defined?(method, false) && Enumerator.method_defined?(method)
      lazy = Primitive.allocate(Lazy).__bind(is_lazy ? eager : self, method, arguments, keywords, size)
      lazy.__derived_from(self, method, [*arguments, *[keywords].compact])
    end
    alias enum_for to_enum

    def map(&block) = __stage(:map, :__map, __needs(block, :map), :size)
    alias collect map

    def flat_map(&block) = __stage(:flat_map, :__flat_map, __needs(block, :flat_map))
    alias collect_concat flat_map

    def select(&block) = __stage(:select, :__select, __needs(block, :select))
    alias filter select
    alias find_all select

    def filter_map(&block) = __stage(:filter_map, :__filter_map, __needs(block, :filter_map))

    def reject(&block) = __stage(:reject, :__reject, __needs(block, :reject))

    def grep(pattern, &block) = __stage(:grep, :__matching, [pattern, true, block], nil, [pattern])

    def grep_v(pattern, &block) = __stage(:grep_v, :__matching, [pattern, false, block], nil, [pattern])

    def take_while(&block) = __stage(:take_while, :__take_while, __needs(block, :take_while))

    def drop_while(&block) = __stage(:drop_while, :__drop_while, __needs(block, :drop_while))

    def uniq(&block) = __stage(:uniq, :__distinct, block)

    def compact = __stage(:compact, :__reject, ->(value) { Primitive.same(value, nil) })

    def take(given)
      count = Primitive.to_long(given)
      raise ArgumentError, "attempt to take negative size" if count < 0

      __stage(:take, :__first, count, proc { (total = size) && (total < count ? total : count) }, [given])
    end

    def drop(given)
      count = Primitive.to_long(given)
      raise ArgumentError, "attempt to drop negative size" if count < 0

      __stage(:drop, :__after, count, proc { (total = size) && (total < count ? 0 : total - count) }, [given])
    end

    def zip(*others)
      return super if block_given?

      lists = others.map { |other| Primitive.try_to_ary(other) }
      return __stage(:zip, :__zip_lists, lists, :size, others) if lists.all?

      others.each { |other| Primitive.check_each(other) }
      __stage(:zip, :__zip_enumerables, others, :size, others)
    end

    def with_index(offset = 0, &block)
      __stage(:with_index, :__indexed, [offset.nil? ? 0 : offset, block], :size, [offset])
    end

    def chunk(*) = super.lazy

    def chunk_while(*) = super.lazy

    def slice_before(*) = super.lazy

    def slice_after(*) = super.lazy

    def slice_when(*) = super.lazy

    def __derived_from(source, name, arguments)
      @origin = [source, name, arguments]
      self
    end

    private

    def __needs(block, name) = block || raise(ArgumentError, "tried to call lazy #{name} without a block")

    def __stage(name, worker, operand, size = nil, shown = [])
      Primitive.allocate(Lazy).__bind(self, worker, [operand], nil, size).__derived_from(self, name, shown)
    end

    def __inspect_source
      return super unless @origin

      source, name, arguments = @origin
      name ? "#{Primitive.inspect(source)}:#{__inspect_call(name, arguments)}" : Primitive.inspect(source)
    end

    def __map(block, *more) = each(*more) { |*values| yield(block.call(*values)) }

    def __select(block, *more) = each(*more) { |packed| yield(packed) if block.call(packed) }

    def __reject(block, *more) = each(*more) { |packed| yield(packed) unless block.call(packed) }

    def __filter_map(block, *more)
      each(*more) do |*values|
        value = block.call(*values)
        yield(value) if value
      end
    end

    def __flat_map(block, *more)
      each(*more) do |*values|
        value = block.call(*values)
        is_lazy = !Primitive.is_array(value) && Primitive.responds_to(value, :force) &&
          Primitive.responds_to(value, :each)
        inner = is_lazy ? value : Primitive.try_to_ary(value)
        inner ? inner.each { |packed| yield(packed) } : yield(value)
      end
    end

    def __matching((pattern, wanted, block), *more)
      each(*more) do |packed|
        next unless pattern === packed ? wanted : !wanted

        yield(block ? block.call(packed) : packed)
      end
    end

    def __first(count, *more)
      return if count == 0

      each(*more) do |packed|
        yield(packed)
        break if (count -= 1) == 0
      end
    end

    def __after(count, *more) = each(*more) { |packed| count > 0 ? count -= 1 : yield(packed) }

    def __take_while(block, *more)
      each(*more) do |*values|
        break unless block.call(*values)

        yield(__pack(values))
      end
    end

    def __drop_while(block, *more)
      dropping = true
      each(*more) { |*values| yield(__pack(values)) unless dropping &&= block.call(*values) }
    end

    def __distinct(block, *more)
      seen = {}
      each(*more) { |packed| yield(packed) if Primitive.set_insert(seen, block ? block.call(packed) : packed) }
    end

    def __zip_lists(lists, *more)
      index = -1
      each(*more) do |packed|
        index += 1
        yield([packed, *lists.map { |list| list[index] }])
      end
    end

    def __zip_enumerables(others, *more)
      cursors = others.map { |other| other.to_enum }
      each(*more) { |packed| yield([packed, *Array.new(cursors.size) { |at| __next_or_nil(cursors, at) }]) }
    end

    def __indexed((offset, block), *more)
      index = Primitive.to_int(offset) - 1
      each(*more) do |packed|
        index += 1
        block&.call(packed, index)
        yield(block ? packed : [packed, index])
      end
    end
  end
end

module Enumerable
  def lazy = Primitive.allocate(Enumerator::Lazy).__bind(self, :each, [], nil, :size).__derived_from(self, nil, [])
end
