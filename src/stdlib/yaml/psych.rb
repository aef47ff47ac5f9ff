# What psych.so gives to Psych 4 and 5.
module Psych
  def self.libyaml_version = [0, 2, 5]

  class Handler; end
  class Emitter < Psych::Handler; end

  class Parser
    def parse(yaml, path = yaml.respond_to?(:path) ? yaml.path : "<unknown>")
      __parse(instance_variable_get(:@handler), yaml, path)
    end

    # Versions of Psych 5 differ in whether the handler comes first or last.
    private def _native_parse(first, second, third)
      first.respond_to?(:event_location) ? __parse(first, second, third) : __parse(third, first, second)
    end

    def mark
      Mark.new(*[4, 2, 3].map { |which| @events ? Primitive.yaml_place(@events, which) : 0 })
    end

    def __read(io)
      text = String.new
      while (chunk = io.read(65_536))
        text.append_as_bytes(Primitive.implicit_string(chunk))
      end
      encoding = io.external_encoding if io.respond_to?(:external_encoding)
      encoding&.name&.match?(/\A(?:UTF-8|US-ASCII|UTF-16[BL]E)\z/) ? text.force_encoding(encoding) : text
    end

    def __parse(handler, yaml, path)
      events = @events = Primitive.yaml_open(yaml.respond_to?(:read) ? __read(yaml) : yaml)
      internal = Encoding.default_internal
      internal = nil if internal == Encoding::UTF_8
      begin
        nil while __deliver(events, handler, path, internal)
      ensure
        Primitive.yaml_close(events)
      end
      self
    end

    def __text(text, internal)
      internal && text ? text.encode(internal) : text
    rescue EncodingError
      text
    end

    # Hands over the next event, and says whether another follows. The numbers are libyaml's.
    def __deliver(events, handler, path, internal)
      type = Primitive.yaml_next(events)
      raise Psych::SyntaxError.new(path, *Primitive.yaml_error(events)) if type == 0

      handler.event_location(Primitive.yaml_place(events, 0), Primitive.yaml_place(events, 1),
                             Primitive.yaml_place(events, 2), Primitive.yaml_place(events, 3))
      if type == 6 || type == 7 || type == 9
        __deliver_node(events, handler, type, internal)
      elsif type == 10
        handler.end_mapping
      elsif type == 8
        handler.end_sequence
      else
        __deliver_rare(events, handler, type, internal)
      end
      type != 2
    end

    def __deliver_node(events, handler, type, internal)
      value = Primitive.yaml_value(events)
      anchor = Primitive.yaml_anchor(events)
      tag = Primitive.yaml_tag(events)
      value, anchor, tag = __text(value, internal), __text(anchor, internal), __text(tag, internal) if internal
      is_implicit = Primitive.yaml_is_implicit(events)
      style = Primitive.yaml_style(events)
      if type == 6
        handler.scalar(value, anchor, tag, is_implicit, Primitive.yaml_is_implicit_if_quoted(events), style)
      elsif type == 9
        handler.start_mapping(anchor, tag, is_implicit, style)
      else
        handler.start_sequence(anchor, tag, is_implicit, style)
      end
    end

    def __deliver_rare(events, handler, type, internal)
      case type
      when 1 then handler.start_stream(Primitive.yaml_style(events))
      when 2 then handler.end_stream
      when 3 then handler.start_document(*Primitive.yaml_directives(events), Primitive.yaml_is_implicit(events))
      when 4 then handler.end_document(Primitive.yaml_is_implicit(events))
      else handler.alias(__text(Primitive.yaml_anchor(events), internal))
      end
    end
  end

  class ClassLoader
    private def path2class(path)
      found = path.split("::", -1).inject(Object) do |scope, name|
        is_known = name.match?(/\A[[:upper:]][[:word:]]*\z/) && scope.const_defined?(name, scope.equal?(Object))
        raise ArgumentError, "undefined class/module #{path[/\A.*?\b#{Regexp.escape(name)}(?:::|\z)/]}" unless is_known

        constant = scope.const_get(name)
        Primitive.is_a(constant, Module) ? constant : raise(TypeError, "#{path} does not refer to class/module")
      end
      found.equal?(Object) && path.empty? ? raise(ArgumentError, "can't retrieve anonymous class ") : found
    end
  end

  module Visitors
    class Visitor; end

    class ToRuby < Psych::Visitors::Visitor
      private def build_exception(type, message) = Primitive.yaml_set_message(type.allocate, message)
    end
  end
end

if defined?(Psych::VERSION)
  require "psych/syntax_error"
  # Psych 5 brings its own.
  Psych::Parser.remove_method(:parse) if Psych::VERSION.to_i >= 5
end
