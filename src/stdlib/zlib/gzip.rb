# The gzip format (RFC 1952): a header and a footer around a raw deflate stream.
module Zlib
  module_function

  def gzip(text, level: nil, strategy: nil)
    Deflate.new(level, MAX_WBITS + 16, nil, strategy).__convert(text)
  end

  def gunzip(bytes)
    reader = Primitive.allocate(GzipReader).__start(nil, Primitive.implicit_string(bytes).b)
    begin
      reader.__read_whole.tap { reader.__check_footer }
    ensure
      reader.__discard
    end
  end

  class GzipFile
    class Error < Zlib::Error
      attr_reader :input

      def __with_input(input)
        @input = input unless input.empty?
        self
      end

      def inspect = @input ? "#{super.chop}, input=#{@input.inspect}>" : super
    end

    class NoFooter < Zlib::GzipFile::Error; end
    class CRCError < Zlib::GzipFile::Error; end
    class LengthError < Zlib::GzipFile::Error; end

    def self.wrap(*arguments, **options)
      file = new(*arguments, **options, &nil)
      return file unless block_given?

      begin
        yield file
      ensure
        file.close unless file.closed?
      end
    end

    def self.__open(path, mode, arguments, options, &)
      io = File.open(path, mode)
      wrap(io, *arguments, **options, &)
    rescue Zlib::Error
      io.close
      raise
    end

    def __attach(io, stream)
      @io = io
      @stream = stream
      stream.__crc
      define_singleton_method(:path) { io.path } if io.respond_to?(:path)
    end

    def __set_encodings(options)
      return @external = Encoding.default_external if options.empty?

      external, internal = options[:encoding].is_a?(String) ? options[:encoding].split(":") : options[:encoding]
      external = options[:external_encoding] || external
      internal = options[:internal_encoding] || internal
      @external = external ? Encoding.find(external) : Encoding.default_external
      @internal = internal && Encoding.find(internal)
      @conversion = options.except(:encoding, :external_encoding, :internal_encoding) if @internal
    end

    def __stream = @stream || raise(Error, "closed gzip stream")

    def __discard
      @stream.__discard
      @stream = nil
    end

    def to_io = __stream && @io
    def crc = __stream.__crc
    def level = __stream && @level
    def os_code = __stream && @os_code
    def mtime = __stream && Time.at(@mtime || 0)
    def orig_name = __stream && @name.dup
    def comment = __stream && @comment.dup
    def sync = __stream && @sync == true
    def closed? = @stream.nil?

    def sync=(enabled)
      @sync = __stream && enabled ? true : false
    end

    def finish
      io = to_io
      begin
        __end
      ensure
        __discard
      end
      io
    end

    def close
      io = finish
      io.close if io.respond_to?(:close)
      io
    end
  end

  class GzipWriter < Zlib::GzipFile
    def self.open(path, *arguments, **options, &) = __open(path, "wb", arguments, options, &)

    def initialize(io, level = nil, strategy = nil, **options)
      @level = level || DEFAULT_COMPRESSION
      @os_code = OS_CODE
      __attach(io, Deflate.new(level, -MAX_WBITS, nil, strategy))
      __set_encodings(options)
    end

    def __check_header = __stream && @has_header && raise(GzipFile::Error, "header is already written")
    def __field(text) = __check_header || Primitive.implicit_string(text).partition("\0")[0]

    def mtime=(time)
      __check_header
      @mtime = Integer(time)
    end

    def orig_name=(name)
      @name = __field(name)
    end

    def comment=(text)
      @comment = __field(text)
    end

    def __write_header
      @has_header = true
      @mtime ||= Time.now.to_i
      flags = (@name ? 8 : 0) | (@comment ? 16 : 0)
      effort = @level == BEST_SPEED ? 4 : (@level == BEST_COMPRESSION ? 2 : 0)
      header = [31, 139, 8, flags, @mtime, effort, @os_code].pack("C4VC2")
      [@name, @comment].compact.each { |field| header.append_as_bytes(field, 0) }
      @stream.__put_back(header)
    end

    def __compress(text, flush)
      stream = __stream
      __write_header unless @has_header
      stream.__pump(text, flush, nil)
      __send_on(stream.__take(nil)) if flush == NO_FLUSH ? stream.__ready >= 16_384 : flush != FINISH
    end

    def __send_on(bytes)
      @io.write(bytes) unless bytes.empty?
      @io.flush if @sync && @io.respond_to?(:flush)
    end

    def __end
      __compress(nil, FINISH)
      __send_on([crc, @stream.total_in].pack("V2", buffer: @stream.__take(nil)))
    end

    def write(*objects)
      objects.sum do |object|
        text = Primitive.is_string(object) ? object : "#{object}"
        text = text.encode(@external, **@conversion) if @internal && @external != Encoding::BINARY
        __compress(text, @sync ? SYNC_FLUSH : NO_FLUSH)
        text.bytesize
      end
    end

    def flush(mode = nil)
      __compress(nil, mode || SYNC_FLUSH)
      __send_on(@stream.__take(nil))
      @io.flush if @io.respond_to?(:flush)
      self
    end

    def <<(object) = write(object) && self
    def print(*objects) = Primitive.io_print(self, objects)
    def puts(*objects) = Primitive.io_puts(self, objects)
    def printf(template, *arguments) = write(Kernel.format(template, *arguments)) && nil
    def putc(byte) = write(Primitive.is_string(byte) ? byte.byteslice(0, 1) : (Primitive.to_int(byte) & 255).chr) && byte
    def external_encoding = @internal || @external
    def pos = __stream.total_in
    alias tell pos
    alias total_in pos
    def total_out = __stream.total_out
  end

  class GzipReader < Zlib::GzipFile
    include Enumerable
    undef each_codepoint

    def self.open(path, **options, &) = __open(path, "rb", [], options, &)

    def self.zcat(io, options = {}, &block)
      parts = []
      while parts.empty? || !io.eof?
        reader = new(io, options)
        reader.each_line(&block) if block
        parts << reader.read
        io.pos -= reader.unused&.bytesize || 0
        reader.finish
      end
      parts.join unless block
    end

    def initialize(io, options = nil)
      __start(io, String.new)
      __set_encodings(options || {})
    end

    # `@raw` holds what has been read from the source and not yet given to the stream.
    def __start(io, raw)
      __attach(io, Inflate.new(-MAX_WBITS))
      @raw = raw
      @lineno = @bytes_read = 0
      __read_header
      @header_size = @bytes_read - @raw.bytesize
      self
    end

    def __read_raw
      bytes = @io.respond_to?(:readpartial) ? @io.readpartial(2048 + @bytes_read.clamp(0, 63_488)) : @io&.read(2048)
      return unless bytes

      @bytes_read += Primitive.implicit_string(bytes).bytesize
      @raw.append_as_bytes(bytes)
    rescue EOFError
      nil
    end

    def __raw_bytes(count)
      nil while @raw.bytesize < count && __read_raw
      @raw.slice!(0, count) if @raw.bytesize >= count
    end

    def __not_gzip(read = "") = raise(GzipFile::Error.new("not in gzip format").__with_input(read + @raw))
    def __header_bytes(count) = __raw_bytes(count) || __not_gzip

    def __header_text
      __read_raw || __not_gzip until (length = @raw.index("\0"))
      __raw_bytes(length + 1).chop
    end

    def __read_header
      header = __header_bytes(10)
      magic, method, flags, @mtime, effort, @os_code = header.unpack("nC2VC2")
      __not_gzip(header) unless magic == 0x1f8b
      raise GzipFile::Error, "unsupported compression method #{method}" unless method == 8
      raise GzipFile::Error, "encrypted gzip file is not supported" if flags & 32 != 0
      raise GzipFile::Error, format("unknown flags 0x%02x", flags) if flags & 192 != 0

      @level = effort & 4 != 0 ? BEST_SPEED : (effort & 2 != 0 ? BEST_COMPRESSION : 6)
      __header_bytes(__header_bytes(2).unpack1("v")) if flags & 4 != 0
      @name = __header_text if flags & 8 != 0
      @comment = __header_text if flags & 16 != 0
      __header_bytes(2) if flags & 2 != 0
    end

    # Inflates more, unless the stream has ended. The output is bounded, however well the input was compressed.
    def __fill
      stream = __stream
      return false if stream.finished?
      raise GzipFile::Error, "unexpected end of file" unless @has_more || !@raw.empty? || __read_raw

      @has_more = stream.__pump(@raw, SYNC_FLUSH, 2 * stream.__ready + 262_144)
      @raw = stream.finished? ? stream.flush_next_in : String.new
      true
    end

    # Whether there is anything to read, after trying to have so many bytes ready.
    def __has?(count)
      nil while __stream.__ready < count && __fill
      return true if @stream.__ready > 0

      __check_footer
      false
    end

    def __check_footer
      return if @has_footer

      @has_footer = true
      sum, size = (__raw_bytes(8) || raise(NoFooter.new("footer is not found").__with_input(@raw))).unpack("V2")
      raise CRCError, "invalid compressed data -- crc error" unless sum == crc
      raise LengthError, "invalid compressed data -- length error" unless size == @stream.total_out & 0xffff_ffff
    end

    def __is_spent? = __stream.finished? && @stream.__ready == 0
    def __end = __is_spent? && __check_footer

    def __read_whole
      nil while __fill
      __end
      @stream.__take(nil)
    end

    def __text(bytes)
      bytes.force_encoding(@external)
      @internal ? bytes.encode(@internal, **@conversion) : bytes
    end

    def __length(length)
      length = Primitive.to_index(length)
      length < 0 ? raise(ArgumentError, "negative length #{length} given") : __stream && length
    end

    def __into(buffer, bytes) = buffer ? Primitive.implicit_string(buffer).replace(bytes) : bytes

    def read(length = nil, buffer = nil)
      return __into(buffer, __text(__read_whole)) if length.nil?

      length = __length(length)
      return __into(buffer, @stream.__take(length)) if length == 0 || __has?(length)

      buffer&.clear
      nil
    end

    def readpartial(length, buffer = nil)
      length = __length(length)
      raise EOFError, "end of file reached" unless length == 0 || __has?(1)

      __into(buffer, @stream.__take(length))
    end

    def getbyte = __has?(1) ? @stream.__take(1).getbyte(0) : nil
    def getc = __has?(4) ? __text(@stream.__take(@stream.__whole_characters(1, @external))) : nil

    def ungetbyte(byte)
      __stream.__put_back(Primitive.is_string(byte) ? byte.byteslice(0, 1) : (Primitive.to_int(byte) & 255).chr)
    end

    def ungetc(text)
      return ungetbyte(text) if Primitive.is_integer(text)

      __stream.__put_back(@internal ? Primitive.implicit_string(text).encode(@external) : text)
    end

    def __skip_newlines
      @stream.__take(1) while __has?(1) && @stream.__byte(0) == 10
    end

    def __line_length(separator, limit)
      searched = 0
      until (length = separator && @stream.__find(separator, searched))
        ready = @stream.__ready
        searched = ready - separator.bytesize if separator
        break length = ready if (limit && ready >= limit + 4) || !__fill
      end
      limit && length > limit ? @stream.__whole_characters(limit, @external) : length
    end

    def __line(separator, limit, chomp)
      return __text(String.new) if limit == 0

      is_paragraph = separator&.empty?
      __skip_newlines if is_paragraph
      return unless __has?(1)

      separator = "\n\n" if is_paragraph
      line = @stream.__take(__line_length(separator, limit && limit > 0 ? limit : nil))
      __skip_newlines if is_paragraph
      @lineno += 1
      line.chomp!(separator ? separator.b : "\n") if chomp && (!separator || line.end_with?(separator.b))
      __text(line)
    end

    def gets(separator = Primitive.undefined, limit = Primitive.undefined, chomp: false)
      separator, limit = Primitive.line_ending(separator, limit)
      Primitive.remember_line(__line(separator, limit, chomp))
    end

    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def readlines(*arguments, **options) = each_line(*arguments, **options).to_a

    def each_line(separator = Primitive.undefined, limit = Primitive.undefined, chomp: false)
      separator, limit = Primitive.line_ending(separator, limit)
      return enum_for(:each_line, separator, limit, chomp: chomp) unless block_given?
      raise ArgumentError, "invalid limit: 0 for each_line" if limit == 0

      while (line = __line(separator, limit, chomp))
        yield line
      end
      self
    end
    alias each each_line

    def eof?
      nil while __stream.__ready == 0 && __fill
      __is_spent?
    end
    alias eof eof?

    def unused
      return unless __is_spent?

      __check_footer
      @raw.dup unless @raw.empty?
    end

    def rewind
      __stream.reset
      @stream.__crc
      @io.seek(@header_size - @bytes_read, IO::SEEK_CUR)
      @bytes_read = @header_size
      @raw = String.new
      @has_footer = @has_more = false
      @lineno = 0
    end

    def lineno = __stream && @lineno

    def lineno=(number)
      @lineno = __stream && Primitive.to_index(number)
    end

    def external_encoding = @internal || @external
    def pos = __stream.total_out - @stream.__ready
    alias tell pos
    alias total_out pos
    def total_in = __stream.total_in
  end
end
