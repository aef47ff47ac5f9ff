# An Enumerator is a call that waits for its block: `@receiver.@method(*@arguments, **@keywords)`.
# `@arity` is the number of arguments, or nil if there are keywords or no call at all.
class Enumerator
  include Enumerable

  # What an iterator answers without a block. Compiled code that goes on to walk it need not allocate it.
  def self.__over(receiver, method, size, argument = Primitive.undefined)
    __over_all(receiver, method, size, Primitive.is_undefined(argument) ? [] : [argument])
  end

  def self.__over_all(receiver, method, size, arguments)
    enumerator = Primitive.is_a(receiver, Lazy) ? Primitive.allocate(Lazy) : Primitive.allocate(Enumerator)
    enumerator.__bind(receiver, method, arguments, nil, size)
  end

  def self.produce(first = Primitive.undefined, size: Float::INFINITY, &successor)
    raise ArgumentError, "no block given" unless successor

    Primitive.allocate(Enumerator).__bind(Primitive.allocate(Producer).__start(first, successor), :each, [], nil, size)
  end

  def self.product(*enumerables, **keywords, &block)
    product = Product.new(*enumerables, **keywords)
    return product unless block

    product.each(&block)
    nil
  end

  private def initialize(size = nil, &body)
    raise ArgumentError, "no block given" unless body

    size = Primitive.to_int(size) unless size.nil? || Primitive.responds_to(size, :call) || Float::INFINITY.eql?(size)
    __bind(Generator.new(&body), :each, [], nil, size)
  end

  private def initialize_copy(other)
    return self if Primitive.same(self, other)

    super
    other.__check_initialized
    raise TypeError, "can't copy execution context" if other.__started?

    Primitive.copy_state(other, self)
  end

  def each(*more, &block)
    return __with_more_arguments(more, &block) unless Primitive.array_length(more) == 0
    return self unless block_given?

    arity = @arity
    if Primitive.same(arity, 0)
      @receiver.__send__(@method, &block)
    elsif Primitive.same(arity, 1)
      @receiver.__send__(@method, Primitive.array_at(@arguments, 0), &block)
    else
      __check_initialized
      @receiver.__send__(@method, *@arguments, **@keywords, &block)
    end
  end

  def with_index(offset = Primitive.undefined)
    return Enumerator.__over(self, :with_index, :size, offset) unless block_given?

    index = Primitive.is_undefined(offset) || offset.nil? ? -1 : Primitive.to_int(offset) - 1
    each { |packed| yield(packed, index += 1) }
  end

  def each_with_index
    return Enumerator.__over(self, :each_with_index, :size) unless block_given?

    index = -1
    each { |packed| yield(packed, index += 1) }
  end

  def with_object(memo)
    return Enumerator.__over(self, :with_object, :size, memo) unless block_given?

    each { |packed| yield(packed, memo) }
    memo
  end
  alias each_with_object with_object

  # A Symbol names a method of the receiver. One of the core library's hidden helpers gets the call's arguments.
  def size
    __check_initialized
    size = @size
    if Primitive.is_symbol(size)
      return @receiver.__send__(size, *@arguments) if size.start_with?("__")

      @receiver.__send__(size) if Primitive.responds_to(@receiver, size)
    else
      Primitive.responds_to(size, :call) ? size.call(*@arguments, **@keywords) : size
    end
  end

  def +(other) = chain(other)

  def inspect
    name = Primitive.class_of(self)
    return "#<#{name}: uninitialized>" unless __initialized?

    Primitive.unless_recursive(self, :__inspect_source)&.then { |source| "#<#{name}: #{source}>" } || "#<#{name}: ...>"
  end

  def __bind(receiver, method, arguments, keywords, size)
    @receiver = receiver
    @method = method
    @arguments = arguments
    @arity = keywords ? nil : Primitive.array_length(arguments)
    @size = size
    @keywords = keywords
    self
  end

  def __initialized? = !@method.nil?

  def __check_initialized
    raise ArgumentError, "uninitialized enumerator" unless __initialized?
  end

  private

  def __all_arguments = @keywords ? [*@arguments, @keywords] : @arguments

  def __with_more_arguments(more, &block)
    __check_initialized
    longer = dup.__bind(@receiver, @method, __all_arguments + more, nil, nil)
    block ? longer.each(&block) : longer
  end

  def __inspect_source = "#{Primitive.inspect(@receiver)}:#{__inspect_call(@method, __all_arguments)}"

  def __inspect_call(name, arguments)
    return name.to_s if arguments.empty?

    last = arguments.last
    shown = arguments.map { |argument| Primitive.inspect(argument) }
    if Primitive.is_hash(last) && !last.empty? && last.keys.all?(Symbol)
      shown[-1] = last.map { |key, value| "#{key.inspect[1..]}: #{Primitive.inspect(value)}" }.join(", ")
    end
    "#{name}(#{shown.join(", ")})"
  end

  class Yielder
    private def initialize(&consumer)
      raise LocalJumpError, "no block given" unless consumer

      @consumer = consumer
      self
    end

    def yield(...) = @consumer.call(...)

    def <<(value)
      @consumer.call(value)
      self
    end

    def to_proc = method(:yield).to_proc
  end

  class Generator
    include Enumerable

    private def initialize(&body)
      raise LocalJumpError, "no block given" unless body

      @body = body
      self
    end

    private def initialize_copy(other)
      super
      Primitive.copy_state(other, self)
    end

    def each(*arguments, &block)
      raise ArgumentError, "uninitialized generator" unless @body

      @body.call(Yielder.new(&block), *arguments)
    end
  end

  class Producer
    def each
      value = @first ? @first[0] : @successor.call
      begin
        while true
          yield(value)
          value = @successor.call(value)
        end
      rescue StopIteration => stop
        stop.result
      end
    end

    def __start(first, successor)
      @first = Primitive.is_undefined(first) ? nil : [first]
      @successor = successor
      self
    end
  end
end

module Kernel
  def to_enum(method = :each, *arguments, **keywords, &size)
    keywords = nil if keywords.empty?
    Primitive.allocate(Enumerator).__bind(self, Primitive.to_operator(method), arguments, keywords, size)
  end
  alias enum_for to_enum

  module_function

  def loop
    return Enumerator.__over(self, :loop, Float::INFINITY) unless block_given?

    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end
end
