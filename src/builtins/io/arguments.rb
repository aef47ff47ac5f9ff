# ARGF: the files that ARGV names, or else standard input, read as one stream.

class IO
  class Arguments
    include Enumerable

    def initialize(*argv)
      @argv = argv
    end

    def argv = @argv
    def to_s = "ARGF".dup
    alias inspect to_s

    # The stream to read from, or nil when all are used up.
    def __current
      if @is_open
        __enter($stdin, "-") if @is_stdin && !Primitive.same(@file, $stdin)
      elsif !@argv.empty?
        __open(Primitive.to_path(@argv.shift))
      elsif @file.nil? || (@is_stdin && !Primitive.same(@file, $stdin))
        __enter($stdin, "-")
      end
      @file if @is_open
    end

    def __open(path)
      return __enter($stdin, path) if path == "-"

      file = File.new(path)
      __edit_in_place(file, path) if @inplace_mode
      __enter(file, path)
    end

    def __edit_in_place(file, path)
      @inplace_mode.empty? ? File.unlink(path) : File.rename(path, path + @inplace_mode)
      @stdout ||= $stdout
      $stdout = @output = File.new(path, "w", file.stat.mode)
      @output.chmod(file.stat.mode)
    end

    def __enter(file, name)
      read_so_far = lineno
      @file = file
      @filename = name
      @is_open = true
      @is_stdin = name == "-"
      file.binmode if @binmode
      file.set_encoding(*@encodings) if @encodings
      self.__lineno = read_so_far
    end

    def __leave
      return unless @is_open

      @is_open = false
      self.__lineno = @file.nil? ? 0 : @earlier_lines + __lines_of_file
      @file.close unless @is_stdin
      return unless @output

      @output.close
      @output = nil
      $stdout = @stdout
    end

    # Lines are counted by the stream itself, so that Kernel#gets can read it directly.
    def __lines_of_file = Primitive.is_a(@file, IO) ? Primitive.io_lines_read(@file) : 0

    def __lineno=(number)
      @earlier_lines = number - (@is_open ? __lines_of_file : 0)
      Primitive.argf_reads(self, @is_open && @file, @earlier_lines)
    end

    def lineno = (@earlier_lines || 0) + (@is_open ? __lines_of_file : 0)

    def lineno=(number)
      $. = self.__lineno = Primitive.to_index(number)
    end

    # The first answer that is not nil, from one stream after another.
    def __next
      while (file = __current)
        answer = yield file
        return answer if answer

        is_last = @is_stdin && @argv.empty?
        is_last ? break : __leave
      end
    end

    def __stream(action) = __current || raise(ArgumentError, "no stream#{action}")

    def __line(arguments, options)
      line = __next { |file| file.gets(*arguments, **options) }
      @earlier_lines += 1 if line && !Primitive.is_a(@file, IO)
      $. = lineno
      line
    end

    def gets(*arguments, **options) = Primitive.remember_line(__line(arguments, options))
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def getc = __next(&:getc)
    def getbyte = __next(&:getbyte)

    def readlines(*arguments, **options)
      lines = []
      __next do |file|
        lines.concat(file.readlines(*arguments, **options))
        nil
      end
      $. = lineno
      lines
    end
    alias to_a readlines

    def read(length = nil, buffer = nil)
      text = buffer && Primitive.implicit_string(buffer).clear
      __next do |file|
        part = length ? file.read(length - (text ? text.bytesize : 0)) : file.read
        text = text ? text << part : part if part
        length && text && text.bytesize >= length
      end
      text
    end

    def readpartial(length, buffer = nil) = __partial(buffer, true) { |file| file.readpartial(length, *buffer) }

    def read_nonblock(length, buffer = nil, exception: true)
      Primitive.boolean_option(exception, :exception)
      __partial(buffer, exception) { |file| file.read_nonblock(length, buffer, exception: exception) }
    end

    def __partial(buffer, raises)
      buffer &&= Primitive.implicit_string(buffer).clear
      if (file = __current)
        begin
          answer = yield file
          return answer if answer
        rescue EOFError
          nil
        end
        __leave
        return buffer || String.new unless @argv.empty?
      end
      raise EOFError, "end of file reached" if raises
    end

    def each_line(*arguments, **options)
      return enum_for(:each_line, *arguments, **options) unless block_given?

      while (line = __line(arguments, options))
        yield line
      end
      self
    end
    alias each each_line

    def file = __current || @file
    def filename = file && @filename
    alias path filename
    def to_io = file.to_io
    def fileno = __stream("").fileno
    alias to_i fileno
    def pos = __stream(" to tell").pos
    alias tell pos
    def seek(*arguments) = __stream(" to seek").seek(*arguments)

    def pos=(position)
      __stream(" to set position").pos = position
    end

    def rewind
      stream = __stream(" to rewind")
      $. = @earlier_lines
      stream.rewind
    end

    def eof? = (__current || raise(IOError)).eof?
    alias eof eof?
    def closed? = file.closed?

    def skip
      __leave
      self
    end

    def close
      __current
      __leave
      self.__lineno = 0 if @argv.empty?
      self
    end

    def binmode
      @binmode = true
      @file.binmode if @is_open
      @encodings = [Encoding::BINARY, nil]
      self
    end

    def binmode? = @binmode || false
    def external_encoding = @encodings ? @encodings[0] : Encoding.default_external
    def internal_encoding = @encodings ? @encodings[1] : Encoding.default_internal

    def set_encoding(...)
      stream = __stream(" to set encoding").set_encoding(...)
      @encodings = [stream.external_encoding, stream.internal_encoding]
      self
    end

    def inplace_mode = @inplace_mode

    def inplace_mode=(suffix)
      @inplace_mode = suffix ? Primitive.to_path(suffix).freeze : nil
    end

    def to_write_io = @output || raise(IOError, "not opened for writing")
    def write(*values) = to_write_io.write(*values)
    def print(*values) = Primitive.io_print(self, values)
    def puts(*values) = Primitive.io_puts(self, values)
    def printf(*values) = to_write_io.printf(*values)
    def putc(character) = to_write_io.putc(character)

    private def initialize_copy(other)
      @argv = other.argv.dup
    end
  end
  private_constant :Arguments
end

module Kernel
  module_function

  def readline(...) = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)
end
