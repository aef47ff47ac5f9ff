# The json gem's interface, over the parser and generator.
module JSON
  class JSONError < StandardError
  end

  class ParserError < JSON::JSONError
    attr_reader :line, :column
  end

  class NestingError < JSON::ParserError
  end

  class GeneratorError < JSON::JSONError
    attr_reader :invalid_object

    def initialize(message = nil, invalid_object = nil)
      super(message)
      @invalid_object = invalid_object
    end
  end

  # JSON text to be included as it is.
  class Fragment
    attr_reader :json

    def initialize(json)
      @json = String.try_convert(json) or raise TypeError, "no implicit conversion of #{json.class} into String"
    end

    def to_json(*)
      @json
    end
  end

  class Coder
    def initialize(options = nil, &as_json)
      @options = options
      @state = JSON::State.new(options).configure(strict: true, as_json: as_json)
    end

    def dump(object, io = nil)
      @state.dup.generate(object, io)
    end
    alias generate dump

    def load(source)
      JSON.parse(source, @options)
    end
    alias parse load

    def load_file(path)
      JSON.load_file(path, @options)
    end
  end

  module Ext
    class Parser
      attr_reader :source

      def initialize(source, options = nil)
        @source = source
        @options = options
      end

      def parse
        JSON.parse(@source, @options)
      end
    end

    module Generator
      class State
        attr_accessor :indent, :space, :space_before, :object_nl, :array_nl, :depth, :as_json, :buffer_initial_length
        attr_accessor :script_safe, :strict
        attr_reader :max_nesting
        attr_writer :allow_nan, :ascii_only, :allow_duplicate_key

        def self.from_state(options)
          Primitive.is_a(options, self) ? options : new(Hash.try_convert(options))
        end

        def self.generate(object, options, io)
          new(options).generate(object, io)
        end

        def initialize(options = nil)
          @indent = @space = @space_before = @object_nl = @array_nl = ""
          @as_json = @allow_nan = @ascii_only = @script_safe = @strict = false
          @max_nesting = 100
          @depth = 0
          @buffer_initial_length = 1024
          configure(options) if options
        end

        def configure(options)
          options.to_h.each { |name, value| public_send(:"#{name}=", value) if respond_to?(:"#{name}=") }
          self
        end
        alias merge configure

        def max_nesting=(limit)
          @max_nesting = limit || 0
        end

        def escape_slash=(value)
          @script_safe = value
        end

        def allow_nan?
          !!@allow_nan
        end

        def ascii_only?
          !!@ascii_only
        end

        def script_safe?
          !!@script_safe
        end

        def strict?
          !!@strict
        end

        def check_circular?
          @max_nesting != 0
        end

        def to_h
          { indent:, space:, space_before:, object_nl:, array_nl:, as_json:, allow_nan: allow_nan?, ascii_only: ascii_only?,
            max_nesting:, script_safe: script_safe?, strict: strict?, depth:, buffer_initial_length: }
        end
        alias to_hash to_h

        def [](name)
          to_h.fetch(name.to_sym) { instance_variable_get(:"@#{name}") }
        end

        def []=(name, value)
          respond_to?(:"#{name}=") ? public_send(:"#{name}=", value) : instance_variable_set(:"@#{name}", value)
        end

        def generate(object, io = nil)
          json = Primitive.json_generate(object, self, false)
          io&.write(json)
          io || json
        end
      end

      module GeneratorMethods
        module Object
          def to_json(state = nil, *)
            Primitive.json_generate(to_s, JSON.__state(state), true)
          end
        end

        # For the classes that JSON has.
        module Native
          def to_json(state = nil, *)
            Primitive.json_generate(self, JSON.__state(state), true)
          end
        end
      end
    end
  end

  class << self
    attr_writer :create_id

    def create_id
      @create_id || "json_class"
    end

    def parser
      JSON::Ext::Parser
    end

    def generator
      JSON::Ext::Generator
    end

    def state
      JSON::State
    end

    def load_default_options
      @load_default_options ||= { allow_nan: true, allow_blank: true, create_additions: nil }
    end

    def unsafe_load_default_options
      @unsafe_load_default_options ||= { max_nesting: false, allow_nan: true, allow_blank: true, create_additions: true }
    end

    def dump_default_options
      @dump_default_options ||= { max_nesting: false, allow_nan: true }
    end

    def [](object, options = nil)
      object.respond_to?(:to_str) ? parse(object.to_str, options) : generate(object, options)
    end

    def __state(options)
      options && JSON::State.from_state(options)
    end

    def __check_keys(hash)
      name, = hash.keys.map(&:to_s).tally.find { |_, count| count > 1 }
      raise JSON::GeneratorError.new("detected duplicate key #{name.inspect} in #{hash.inspect}", hash) if name
    end

    # Applies the options that call Ruby code to a parsed value, innermost first.
    def __rebuild(value, options)
      if Primitive.is_array(value)
        value = value.each_with_object((options[:array_class] || Array).new) { |element, list| list << __rebuild(element, options) }
      elsif Primitive.is_hash(value)
        value = __rebuild_object(value, options)
      elsif Primitive.is_range(value)
        value = __decimal(value.begin, options[:decimal_class])
      end
      value = options[:on_load].call(value) if options[:on_load]
      options[:freeze] ? value.freeze : value
    end

    def __rebuild_object(pairs, options)
      object = (options[:object_class] || Hash).new
      pairs.each { |key, value| object[__rebuild(key, options)] = __rebuild(value, options) }
      return object unless options[:create_additions] && (name = pairs[options[:create_id] || create_id])

      maker = __constant(name)
      maker.respond_to?(:json_create) ? maker.json_create(object) : object
    end

    def __constant(name)
      ::Object.const_get(name)
    rescue NameError => e
      raise ArgumentError, "can't get const #{name}: #{e.message}"
    end

    def __decimal(text, kind)
      return kind.try_convert(text) if kind.respond_to?(:try_convert)

      kind.respond_to?(:new) ? kind.new(text) : Kernel.__send__(kind.name, text)
    end

    def __load(source, on_load, options, defaults)
      return __load(source, nil, on_load, defaults) if options.nil? && Primitive.is_hash(on_load)

      options = defaults.merge(options || {})
      options[:on_load] = on_load if on_load
      source = source.to_io if !source.respond_to?(:to_str) && source.respond_to?(:to_io)
      source = source.read if !source.respond_to?(:to_str) && source.respond_to?(:read)
      JSON.parse(options[:allow_blank] && (source.nil? || source == "") ? "null" : source, options)
    end
  end

  module_function

  def parse(source, options = nil)
    value = Primitive.json_parse(source, options)
    return value unless options
    if options[:symbolize_names] && options[:create_additions]
      raise ArgumentError, "options :symbolize_names and :create_additions cannot be used in conjunction"
    end

    calls_ruby = options[:object_class] || options[:array_class] || options[:decimal_class] || options[:on_load]
    calls_ruby || options[:create_additions] ? JSON.__rebuild(value, options) : value
  end

  def parse!(source, options = nil)
    JSON.parse(source, { max_nesting: false, allow_nan: true }.merge(options || {}))
  end

  def load_file(path, options = nil)
    JSON.parse(File.read(path, encoding: Encoding::UTF_8), options)
  end

  def load_file!(path, options = nil)
    JSON.parse!(File.read(path, encoding: Encoding::UTF_8), options)
  end

  def load(source, on_load = nil, options = nil)
    JSON.__load(source, on_load, options, JSON.load_default_options)
  end

  def unsafe_load(source, on_load = nil, options = nil)
    JSON.__load(source, on_load, options, JSON.unsafe_load_default_options)
  end

  def generate(object, options = nil)
    Primitive.json_generate(object, JSON.__state(options), false)
  end

  def fast_generate(object, options = nil)
    JSON.generate(object, options)
  end

  def pretty_generate(object, options = nil)
    return options.generate(object) if Primitive.is_a(options, JSON::State)

    state = JSON::State.new
    state.indent = "  "
    state.space = " "
    state.object_nl = state.array_nl = "\n"
    state.configure(options) if options
    state.generate(object)
  end

  def dump(object, *arguments)
    state = JSON::State.new
    state.max_nesting = JSON.dump_default_options[:max_nesting]
    state.allow_nan = JSON.dump_default_options[:allow_nan]
    state.configure(JSON.dump_default_options) if JSON.dump_default_options.size > 2
    state.configure(arguments.pop) if Primitive.is_hash(arguments.last)
    io, limit = arguments
    io, limit = nil, io if Primitive.is_integer(io)
    state.max_nesting = limit if limit
    state.generate(object, io.respond_to?(:to_io) ? io.to_io : io)
  rescue JSON::NestingError
    raise ArgumentError, "exceed depth limit"
  end
end

module Kernel
  private

  def JSON(object, options = nil)
    JSON[object, options]
  end

  def j(*objects)
    objects.each { |object| puts JSON.generate(object, allow_nan: true, max_nesting: false) }
    nil
  end

  def jj(*objects)
    objects.each { |object| puts JSON.pretty_generate(object, allow_nan: true, max_nesting: false) }
    nil
  end
end
