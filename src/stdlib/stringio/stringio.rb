# The methods of StringIO that yield, arrange arguments, or go through others that a subclass may replace.
class StringIO
  include Enumerable

  def self.new(*arguments, **options)
    warn("#{self}::new() does not take block; use #{self}::open() instead", uplevel: 0) if block_given?
    super(*arguments, **options, &nil)
  end

  def self.open(*arguments, **options)
    io = new(*arguments, **options)
    return io unless block_given?

    begin
      yield io
    ensure
      io.__open(nil, File::RDWR, nil)
      io.close
    end
  end

  def initialize(string = Primitive.undefined, mode = nil, **options)
    string = String.new(encoding: Encoding.default_external) if Primitive.is_undefined(string)
    string &&= __to_str(string)
    return __open_with_mode(string, mode, options) if mode || !options.empty?

    __open(string, string&.frozen? ? File::RDONLY : File::RDWR, nil)
  end

  def __to_str(object)
    String.try_convert(object) or raise TypeError, "no implicit conversion of #{object.class} into String"
  end

  def __open_with_mode(string, mode, options)
    raise ArgumentError, "mode specified twice" if mode && options[:mode]

    mode ||= options[:mode] || (string&.frozen? ? File::RDONLY : File::RDWR)
    flags = Integer.try_convert(mode)
    letters, encoding = flags ? "" : __to_str(mode).split(":")
    flags ||= __flags(letters.to_s, mode)
    named = options[:external_encoding] || options[:encoding]
    raise ArgumentError, "encoding specified twice" if encoding && (named || options[:internal_encoding])

    encoding ||= named.is_a?(String) ? named[/[^:]*/] : named
    binary = __binary?(letters, options)
    marked = encoding.is_a?(String) && encoding.match?(/\Abom\|/i)
    __open(string, flags | (options[:flags] || 0), marked ? encoding[4..] : encoding || (Encoding::BINARY if binary))
    __set_encoding(encoding[4..], false) if marked && !set_encoding_by_bom
  end

  def __flags(letters, mode)
    raise ArgumentError, "invalid access mode #{mode}" unless letters.match?(/\A[rwa](?:[+bx]*|[+tx]*)\z/)

    access = letters.start_with?("r") ? File::RDONLY : File::WRONLY
    access = File::RDWR if letters.include?("+")
    access | (letters.start_with?("w") ? File::TRUNC : 0) | (letters.start_with?("a") ? File::APPEND : 0)
  end

  def __binary?(letters, options)
    { textmode: %w[t b], binmode: %w[b t] }.each do |option, (same, opposite)|
      next if options[option].nil?
      raise ArgumentError, "#{option} specified twice" if letters.include?(same)
      raise ArgumentError, "both textmode and binmode specified" if letters.include?(opposite)
    end
    raise ArgumentError, "both textmode and binmode specified" if options[:textmode] && options[:binmode]

    options[:binmode] || letters.include?("b")
  end

  def initialize_copy(other)
    return __share(other) if Primitive.is_a(other, StringIO)
    raise TypeError, "can't convert #{other.class} into StringIO" unless other.respond_to?(:to_strio)

    converted = other.to_strio
    return __share(converted) if Primitive.is_a(converted, StringIO)

    raise TypeError, "can't convert #{other.class} to StringIO (#{other.class}#to_strio gives #{converted.class})"
  end

  def reopen(*arguments, **options)
    if arguments.empty?
      __open(string, string&.frozen? ? File::RDONLY : File::RDWR, nil)
    elsif arguments.size == 1 && !Primitive.is_string(arguments[0])
      initialize_copy(arguments[0]).pos = 0
    else
      __open_with_mode(arguments[0] && __to_str(arguments[0]), arguments[1], options)
    end
    self
  end

  def set_encoding(external, _internal = nil, _options = nil, **)
    external = external[/[^:]*/] if Primitive.is_string(external)
    __set_encoding(external || Encoding.default_external, true)
  end

  def binmode
    __set_encoding(Encoding::BINARY, true)
  end

  def <<(object)
    write(object)
    self
  end

  def print(*objects)
    objects = [$_] if objects.empty?
    objects.each_with_index do |object, index|
      write($,) if index > 0 && $,
      write(object)
    end
    write($\) if $\
    nil
  end

  def printf(template, *arguments)
    write(Kernel.format(template, *arguments))
    nil
  end

  def puts(*objects)
    write("\n") if objects.empty?
    objects.each { |object| __put_line(object, nil) }
    nil
  end

  def __put_line(object, outer)
    list = Array.try_convert(object) unless Primitive.is_string(object)
    return __put_lines(list, outer || []) if list

    line = Primitive.is_string(object) ? object : "#{object}"
    write(line)
    write("\n") unless line.getbyte(-1) == 10
  end

  def __put_lines(list, outer)
    return write("[...]\n") if outer.any? { |array| Primitive.same(array, list) }

    outer += [list]
    list.each { |object| __put_line(object, outer) }
  end

  def syswrite(object)
    write(object)
  end

  def write_nonblock(object, **)
    write(object)
  end

  def each_line(*arguments, chomp: false, **)
    return to_enum(:each_line, *arguments, chomp: chomp) unless block_given?

    separator, limit = __line_end(arguments, :each_line)
    while (line = __line(separator, limit, chomp))
      yield line
    end
    self
  end
  alias each each_line

  def readlines(*arguments, chomp: false, **)
    separator, limit = __line_end(arguments, :readlines)
    lines = []
    while (line = __line(separator, limit, chomp))
      lines << line
    end
    lines
  end

  def __end_of_file
    raise EOFError, "end of file reached"
  end

  def readline(*arguments, **options)
    gets(*arguments, **options) || __end_of_file
  end

  def sysread(length = nil, buffer = nil)
    read(length, buffer) || __end_of_file
  end
  alias readpartial sysread

  def read_nonblock(length, buffer = nil, exception: true)
    read(length, buffer) || (__end_of_file if exception)
  end

  def pread(length, offset, buffer = nil)
    length = Primitive.to_int(length)
    raise ArgumentError, "negative string size (or size too big): #{length}" if length < 0
    return buffer || +"" if length == 0

    offset = Primitive.to_int(offset)
    raise Errno::EINVAL, "pread: Invalid offset argument: #{offset}" if offset < 0

    position = pos
    begin
      self.pos = offset
      sysread(length, buffer)
    ensure
      self.pos = position
    end
  end

  def inspect
    Kernel.instance_method(:to_s).bind_call(self)
  end

  def fcntl(*)
    raise NotImplementedError, "fcntl() function is unimplemented on this machine"
  end

  def flush
    self
  end

  def fsync
    0
  end

  def sync
    true
  end

  def sync=(_)
    # Nothing is buffered.
  end

  def tty?
    false
  end
  alias isatty tty?

  def pid
    nil
  end

  def fileno
    nil
  end

  def internal_encoding
    nil
  end
end
