# Deflate and Inflate. With a block, output comes in chunks of 16 KB, and only the last is shorter.
module Zlib
  class Error < StandardError; end
  class StreamEnd < Zlib::Error; end
  class NeedDict < Zlib::Error; end
  class DataError < Zlib::Error; end
  class StreamError < Zlib::Error; end
  class MemError < Zlib::Error; end
  class BufError < Zlib::Error; end
  class VersionError < Zlib::Error; end
  class InProgressError < Zlib::Error; end

  module_function

  def deflate(text, level = nil, &) = Deflate.deflate(text, level, &)
  def inflate(bytes, &) = Inflate.inflate(bytes, &)

  class ZStream
    def __run(input, flush)
      return __pump(input, flush, nil) unless block_given?

      while __pump(input, flush, 16_384)
        input = nil
        yield __take(16_384)
      end
    end

    def __result(&) = !block_given? || finished? ? flush_next_out(&) : nil

    # Runs all the input through, and closes.
    def __convert(input, &)
      __run(Primitive.implicit_string(input), FINISH, &)
      __result(&)
    ensure
      __discard
    end

    def flush_next_out
      return __take(nil) unless block_given?

      yield __take(nil) if finished?
      nil
    end

    def finish(&)
      __run(nil, FINISH, &)
      __result(&)
    end
  end

  class Deflate < Zlib::ZStream
    def self.deflate(text, level = nil, &)
      text = Primitive.implicit_string(text)
      # A short text fits a smaller symbol buffer, which gives the same bytes and is quicker to clear.
      Deflate.new(level, nil, text.bytesize < 500 ? 4 : nil).__convert(text, &)
    end

    def deflate(text, flush = nil, &)
      __feed(text, flush || NO_FLUSH, &)
      __result(&)
    end

    def <<(text)
      __feed(text, NO_FLUSH)
      self
    end

    def __feed(text, flush, &)
      return __run(nil, FINISH, &) if text.nil?

      text = Primitive.implicit_string(text)
      __run(text, flush, &) unless text.empty? && flush == NO_FLUSH
    end

    def flush(mode = nil, &)
      __run(nil, mode || SYNC_FLUSH, &) unless mode == NO_FLUSH
      __result(&)
    end

    def set_dictionary(dictionary)
      __set_dictionary(dictionary)
      dictionary
    end
  end

  class Inflate < Zlib::ZStream
    def self.inflate(bytes, &) = Inflate.new.__convert(bytes, &)

    # What follows the end of the compressed data passes through.
    def inflate(bytes, buffer: nil, &block)
      raise TypeError, "buffer keyword must be a string" unless buffer.nil? || (buffer = String.try_convert(buffer))

      if finished? && bytes
        __pass_through(bytes)
        return buffer ? buffer.clear : String.new
      end
      __feed(bytes, &(buffer && block ? proc { |chunk| yield buffer.replace(chunk) } : block)) unless finished?
      output = __result(&block)
      __pass_through(nil) if !closed? && finished?
      buffer && output ? buffer.replace(output) : output
    end

    def <<(bytes)
      was_finished = finished?
      __feed(bytes) unless was_finished
      __pass_through(was_finished ? bytes : nil) if finished?
      self
    end

    def __feed(bytes, &)
      __run(bytes, bytes.nil? ? FINISH : SYNC_FLUSH, &)
    rescue NeedDict
      __set_dictionary(@dictionaries&.[](adler) || raise)
      __feed(bytes && "", &)
    end

    def add_dictionary(dictionary)
      (@dictionaries ||= {})[Zlib.adler32(dictionary)] = dictionary
      nil
    end

    def set_dictionary(dictionary)
      __set_dictionary(dictionary)
      __run(nil, SYNC_FLUSH) if avail_in > 0
      dictionary
    end
  end
end
