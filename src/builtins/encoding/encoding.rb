# Encoding, its errors, and the parts of Encoding::Converter that only arrange arguments.
class Encoding
  class << self
    undef new
  end

  undef clone

  def _dump(*)
    name
  end

  def self._load(name)
    name
  end

  def self.name_list
    list.flat_map { |encoding| Primitive.encoding_fixed_names(encoding) } + %w[locale external filesystem internal].map(&:freeze)
  end

  def self.aliases
    list.each_with_object({}) do |encoding, aliases|
      encoding.names.drop(1).each { |name| aliases[name] = encoding.name }
    end
  end

  class CompatibilityError < EncodingError
  end

  class ConverterNotFoundError < EncodingError
  end

  class UndefinedConversionError < EncodingError
    attr_reader :source_encoding, :destination_encoding, :source_encoding_name, :destination_encoding_name, :error_char
  end

  class InvalidByteSequenceError < EncodingError
    attr_reader :source_encoding, :destination_encoding, :source_encoding_name, :destination_encoding_name
    attr_reader :error_bytes, :readagain_bytes

    def incomplete_input?
      @incomplete_input
    end
  end

  class Converter
    def self.search_convpath(...)
      new(...).convpath
    end

    def convert(text)
      result = +""
      case primitive_convert(Primitive.string_copy(text), result, nil, nil, PARTIAL_INPUT)
      when :source_buffer_empty then result
      when :finished then raise ArgumentError, "converter already finished"
      else raise last_error
      end
    end

    def finish
      result = +""
      primitive_convert(nil, result) == :finished ? result : raise(last_error)
    end

    def ==(other)
      return nil unless Primitive.is_a(other, Encoding::Converter)

      convpath == other.convpath && replacement == other.replacement && __flags == other.__flags
    end

    def inspect
      "#<#{self.class}: #{source_encoding&.name} to #{destination_encoding&.name}>"
    end
  end
end
