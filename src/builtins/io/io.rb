# IO's iterators, and its methods that only combine others.

class IO
  include Enumerable
  include File::Constants

  module WaitReadable
  end

  module WaitWritable
  end

  class TimeoutError < IOError
  end

  class EAGAINWaitReadable < Errno::EAGAIN
    include IO::WaitReadable
  end

  class EAGAINWaitWritable < Errno::EAGAIN
    include IO::WaitWritable
  end

  class EINPROGRESSWaitReadable < Errno::EINPROGRESS
    include IO::WaitReadable
  end

  class EINPROGRESSWaitWritable < Errno::EINPROGRESS
    include IO::WaitWritable
  end

  class << self
    def try_convert(object) = Primitive.to_io(object, true)

    def select(readers, writers = nil, failing = nil, timeout = nil)
      scheduler = Fiber.current_scheduler
      return scheduler.io_select(readers, writers, failing, timeout) if scheduler.respond_to?(:io_select)

      groups = [readers, writers, failing].map do |group|
        next group || [] if group.nil? || Primitive.is_array(group)

        raise TypeError, "wrong argument type #{Primitive.class_of(group)} (expected Array)"
      end
      streams = groups.flatten(1).map { |object| Primitive.to_io(object, false) }
      events = groups.zip([READABLE, WRITABLE, PRIORITY]).flat_map { |group, event| [event] * group.size }
      streams.map!.with_index { |io, index| (events[index] == WRITABLE && Primitive.io_tied_writer(io)) || io }
      ready = Primitive.io_poll(streams, events, timeout)
      groups.map { |group| group.select { ready.shift != 0 } } if ready.any? { |event| event != 0 }
    end

    def copy_stream(source, destination, length = nil, offset = nil)
      length &&= Primitive.to_index(length)
      offset &&= Primitive.to_index(offset)
      __opened(source, "rb", %i[readpartial read]) do |input|
        raise ArgumentError, "cannot specify src_offset for non-IO" if offset && !Primitive.is_a(input, IO)

        __opened(destination, "wb", %i[write]) { |output| __copy(input, output, length, offset) }
      end
    end

    def __opened(object, mode, abilities, &block)
      return yield object if Primitive.is_a(object, IO)
      return yield Primitive.to_io(object, false) if object.respond_to?(:to_io)
      return yield object if !object.respond_to?(:to_path) && abilities.any? { |name| object.respond_to?(name) }

      File.open(Primitive.to_path(object), mode, &block)
    end

    def __copy(input, output, length, offset)
      input.read(0) if Primitive.is_a(input, IO)
      output.write if Primitive.is_a(output, IO)
      reader = input.respond_to?(:readpartial) ? :readpartial : :read
      copied = 0
      while (size = length ? [length - copied, 65_536].min : 65_536) > 0
        chunk = String.new
        begin
          break unless offset ? input.pread(size, offset + copied, chunk) : input.__send__(reader, size, chunk)
        rescue EOFError
          break
        end
        copied += chunk.bytesize
        Primitive.is_a(output, IO) ? Primitive.io_write_bytes(output, chunk) : output.write(chunk)
      end
      copied
    end
  end

  def each_line(separator = Primitive.undefined, limit = Primitive.undefined, chomp: false, **)
    separator, limit = Primitive.line_ending(separator, limit)
    return enum_for(:each_line, separator, limit, chomp: chomp) unless block_given?
    raise ArgumentError, "invalid limit: 0 for each_line" if limit == 0

    while (line = Primitive.io_read_line(self, separator, limit, chomp))
      yield line
    end
    self
  end
  alias each each_line

  def ungetbyte(bytes) = Primitive.io_unread(self, Primitive.is_integer(bytes) ? (bytes & 255).chr : bytes)

  def ungetc(text)
    Primitive.io_unread(self, nil)
    encoding = internal_encoding || external_encoding || Encoding.default_external
    text = Primitive.is_integer(text) ? text.chr(encoding) : Primitive.implicit_string(text)
    Primitive.io_unread(self, internal_encoding ? text.encode(external_encoding, internal_encoding) : text)
  end

  def read_nonblock(length, buffer = nil, exception: true)
    Primitive.boolean_option(exception, :exception)
    Primitive.io_read_at_once(self, length, buffer) ||
      (exception ? raise(EAGAINWaitReadable, "read would block") : :wait_readable)
  rescue EOFError
    raise if exception
  end

  def write_nonblock(value, exception: true)
    Primitive.boolean_option(exception, :exception)
    Primitive.io_write_at_once(self, value) ||
      (exception ? raise(EAGAINWaitWritable, "write would block") : :wait_writable)
  end

  def wait_readable(timeout = nil) = __check(:READABLE, "reading").__wait(READABLE, timeout) && self
  def wait_writable(timeout = nil) = __writer.__check(:WRITABLE, "writing").__wait(WRITABLE, timeout) && self
  def wait_priority(timeout = nil) = __check(:READABLE, "reading").__wait(PRIORITY, timeout) && self

  def wait(*arguments)
    modes, others = arguments.partition { |argument| Primitive.is_symbol(argument) }
    if modes.empty? && others.size == 2
      events = Primitive.to_index(others[0])
      return events > 0 ? __wait(events, others[1]) : raise(ArgumentError, "Events must be positive integer!")
    end
    raise ArgumentError, "timeout given more than once" if others.size > 1

    __wait(modes.map { |mode| __events(mode) }.reduce(:|) || READABLE, others[0]) && self
  end

  def __events(mode)
    case mode
    when :r, :read, :readable then READABLE
    when :w, :write, :writable then WRITABLE
    when :rw, :read_write, :readable_writable then READABLE | WRITABLE
    else raise ArgumentError, "unsupported mode: #{mode}"
    end
  end

  def __wait(events, timeout)
    scheduler = Fiber.current_scheduler unless events & READABLE != 0 && Primitive.io_has_input(self)
    return Primitive.io_poll([self], [events], timeout)[0].nonzero? unless scheduler

    ready = scheduler.io_wait(self, events, timeout)
    ready ? (Primitive.to_index(ready) & events).nonzero? : nil
  end

  def __writer = Primitive.io_tied_writer(self) || self
  def __check(mode, action) = fileno && Primitive.io_has(self, mode) ? self : raise(IOError, "not opened for #{action}")

  def close
    return if closed?

    begin
      Primitive.io_close(self)
    ensure
      Process.__reap(@pid) if @pid
      @pid = nil
    end
  end

  def close_read
    return if closed?

    if (writer = Primitive.io_tied_writer(self))
      Primitive.io_tie(self, nil)
      Primitive.io_close(self)
      return Primitive.io_take_over(self, writer)
    end
    if Primitive.io_has(self, :WRITABLE) && !Primitive.io_has(self, :DUPLEX)
      raise IOError, "closing non-duplex IO for reading"
    end

    close unless Primitive.io_has(self, :WRITABLE)
  end

  def close_write
    return if closed?

    if (writer = Primitive.io_tied_writer(self))
      Primitive.io_tie(self, nil)
      return writer.close
    end
    if Primitive.io_has(self, :READABLE) && !Primitive.io_has(self, :DUPLEX)
      raise IOError, "closing non-duplex IO for writing"
    end

    close unless Primitive.io_has(self, :READABLE)
  end

  # 1 and 2 are F_GETFD and F_SETFD, and the only flag is FD_CLOEXEC.
  def close_on_exec? = fcntl(1).odd?

  def close_on_exec=(closes)
    [self, __writer].each { |io| io.fcntl(2, closes ? 1 : 0) }
    nil
  end

  def advise(advice, offset = nil, length = nil)
    unless Primitive.is_symbol(advice)
      raise TypeError, "wrong argument type #{Primitive.class_of(advice)} (expected Symbol)"
    end

    number = %i[normal random sequential willneed dontneed noreuse].index(advice)
    raise NotImplementedError, "Unsupported advice: #{advice.inspect}" unless number

    Primitive.io_advise(self, number, offset || 0, length || 0)
  end

  def to_io = self
  def pid = fileno && @pid

  def inspect
    return super unless Primitive.io_has(self, :INITIALIZED)

    "#<#{Primitive.class_of(self)}:#{closed? ? [path, '(closed)'].compact.join(' ') : path || "fd #{fileno}"}>"
  end

  def __decode(text)
    options = Primitive.io_conversion(self) || {}
    options = options.except(:crlf_newline, :cr_newline, :xml)
    text.encode(internal_encoding || text.encoding, **options)
  end

  def __encode(text)
    options = (Primitive.io_conversion(self) || {}).except(:universal_newline)
    target = external_encoding
    text.encode(target.nil? || target == Encoding::BINARY ? text.encoding : target, **options)
  end
end

module Kernel
  def display(port = $stdout)
    port.write(self)
    nil
  end

  module_function

  def select(...) = IO.select(...)
end
