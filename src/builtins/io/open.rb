# Making streams: modes, encodings and options, and the class methods that open one and use it at once.

class IO
  class << self
    def for_fd(fd, mode = nil, **options) = allocate.__adopt(fd, mode, options)

    def open(*arguments, **options)
      io = new(*arguments, **options)
      return io unless block_given?

      begin
        yield io
      ensure
        IO.__finish(io)
      end
    end

    def __finish(io)
      io.close unless io.closed?
    rescue IOError => e
      raise unless e.message == "closed stream"
    end

    def sysopen(path, mode = nil, permissions = nil)
      Primitive.io_open(path, __mode(mode, {})[0] || 0, permissions || 0o666)
    end

    def pipe(external = nil, internal = nil, **options)
      ends = Primitive.io_pipe.zip([File::RDONLY, File::WRONLY]).map { |fd, flags| allocate.__start_pipe(fd, flags) }
      ends.each(&:binmode) if options[:binmode]
      ends[0].set_encoding(external, internal, **options.except(:binmode)) if external || !options[:binmode]
      return ends unless block_given?

      begin
        yield(*ends)
      ensure
        ends.each(&:close)
      end
    end

    def read(path, length = nil, offset = nil, **options)
      offset &&= Primitive.to_index(offset)
      raise ArgumentError, "negative offset #{offset} given" if offset && offset < 0

      __with_file(path, File::RDONLY, options) do |file|
        file.seek(offset) if offset
        file.read(length)
      end
    end

    def binread(path, length = nil, offset = nil)
      __with_file(path, "rb", {}) do |file|
        file.seek(offset) if offset
        file.read(length)
      end
    end

    def write(path, text, offset = nil, **options) = __write(path, text, offset, options, false)
    def binwrite(path, text, offset = nil, **options) = __write(path, text, offset, options, true)

    def __write(path, text, offset, options, is_binary)
      __with_file(path, File::WRONLY | File::CREAT | (offset ? 0 : File::TRUNC), options) do |file|
        file.binmode if is_binary
        file.seek(offset) if offset
        file.write(text)
      end
    end

    def readlines(path, separator = Primitive.undefined, limit = Primitive.undefined, chomp: false, **options)
      separator, limit = Primitive.line_ending(separator, limit)
      __with_file(path, File::RDONLY, options) { |file| file.readlines(separator, limit, chomp: chomp) }
    end

    def foreach(path, separator = Primitive.undefined, limit = Primitive.undefined, chomp: false, **options, &block)
      separator, limit = Primitive.line_ending(separator, limit)
      return enum_for(:foreach, path, separator, limit, chomp: chomp, **options) unless block
      raise ArgumentError, "invalid limit: 0 for foreach" if limit == 0

      __with_file(path, File::RDONLY, options) { |file| file.each_line(separator, limit, chomp: chomp, &block) }
      Primitive.remember_line(nil)
    end

    def __with_file(path, mode, options)
      if (arguments = options[:open_args])
        *arguments, options = arguments.last.is_a?(Hash) ? arguments : [*arguments, {}]
        file = File.new(Primitive.to_path(path), *arguments, **options)
      else
        file = Primitive.allocate(File).__open(path, options[:mode] ? nil : mode, nil, options)
      end
      begin
        yield file
      ensure
        file.close
      end
    end

    # The flags for open(2), if any mode is given; :binary, :text or nil; and the encodings that the mode names.
    def __mode(mode, options)
      unless options[:mode].nil?
        raise ArgumentError, "mode specified twice" unless mode.nil?

        mode = options[:mode]
      end
      number = Primitive.is_string(mode) ? nil : Integer.try_convert(mode)
      flags, style, encodings = number || mode.nil? ? [number] : Primitive.parse_mode(mode)
      return [flags, style, encodings] if options.empty?

      flags = (flags || 0) | Primitive.to_index(options[:flags]) if options[:flags]
      if encodings && (options[:encoding] || options[:external_encoding] || options[:internal_encoding])
        raise ArgumentError, "encoding specified twice"
      end

      [flags, __style(style, options[:binmode], options[:textmode]), encodings]
    end

    def __style(style, binmode, textmode)
      raise ArgumentError, "textmode specified twice" if style == :text && !textmode.nil?
      raise ArgumentError, "binmode specified twice" if style == :binary && !binmode.nil?
      if style ? !(binmode.nil? && textmode.nil?) : binmode && textmode
        raise ArgumentError, "both textmode and binmode specified"
      end

      style || (:binary if binmode) || (:text if textmode)
    end

    def __find_encoding(name)
      raise ArgumentError, "invalid encoding name (NUL byte)" if name.b.include?("\0")

      (Encoding.find(name) rescue Primitive.warn_at_caller("Unsupported encoding #{name} ignored"))
    end

    # The options of String#encode among these, with `newline:` spelled as a flag.
    def __conversion(options)
      conversion = options.slice(*__conversion_keys).select { |_, value| value }
      return conversion if conversion.empty?

      "".encode("UTF-16LE", **conversion.slice(:invalid, :undef, :xml, :newline)) # Raises for a bad value.
      newline = conversion.delete(:newline)
      conversion[:"#{newline}_newline"] = true if newline && newline != :lf
      conversion
    end

    def __conversion_keys = %i[invalid undef replace fallback xml newline universal_newline crlf_newline cr_newline]
  end

  def initialize(fd, mode = nil, **options)
    name = Primitive.class_of(self)
    if block_given? && !Primitive.is_a(self, File)
      Primitive.warn_at_caller("#{name}::new() does not take block; use #{name}::open() instead")
    end
    __adopt(fd, mode, options)
  end

  def __adopt(fd, mode, options)
    fd = Primitive.to_index(fd)
    flags, style, encodings = IO.__mode(mode, options)
    actual = Primitive.descriptor_flags(fd)
    raise Errno::EINVAL if flags && actual & 3 != RDWR && actual & 3 != flags & 3

    path = options[:path] && Primitive.implicit_string(options[:path]).dup.freeze
    Primitive.io_attach(self, fd, flags || actual, path)
    self.autoclose = false
    __configure(style, encodings, options)
    self.autoclose = options.fetch(:autoclose, true)
    self
  end

  def __start_pipe(fd, flags)
    initialize(fd, flags)
    Primitive.io_set(self, :SYNC, flags == WRONLY)
    Primitive.io_set_encodings(self, nil, false, nil) if flags == WRONLY
    self
  end

  def __open(path, mode, permissions, options)
    path = Primitive.to_path(path)
    flags, style, encodings = IO.__mode(mode, options)
    unless options[:perm].nil?
      raise ArgumentError, "perm specified twice" unless permissions.nil?

      permissions = options[:perm]
    end
    flags ||= RDONLY
    # The options are checked first, so that a bad one does not leave a file truncated.
    after_mark = __apply(style, encodings, options, flags & 3 != WRONLY)
    Primitive.io_attach(self, Primitive.io_open(path, flags, permissions || 0o666), flags, path)
    __finish_opening(style, after_mark)
    __seek_to_end if flags & APPEND != 0 && flags & 3 == WRONLY
    self
  end

  def __seek_to_end
    seek(0, SEEK_END)
  rescue Errno::ESPIPE
    nil
  end

  def __configure(style, encodings, options)
    __finish_opening(style, __apply(style, encodings, options, Primitive.io_has(self, :READABLE)))
  end

  def __finish_opening(style, after_mark)
    Primitive.io_set(self, style == :binary ? :BINARY : :TEXT, true) if style
    return unless after_mark && Primitive.io_has(self, :READABLE) && (marked = __read_mark)

    Primitive.io_set_encodings(self, marked, after_mark[:internal] || internal_encoding || false, Primitive.io_conversion(self))
  end

  # Sets the encodings and conversions. If a byte order mark is to be looked for, answers what to convert to after it.
  def __apply(style, encodings, options, is_readable)
    return Primitive.io_set_encodings(self, nil, nil, nil) if options.empty? && !style && !encodings

    if options[:external_encoding] || options.key?(:internal_encoding)
      __ignore_encoding(options) if options[:encoding]
      external = options[:external_encoding] && Encoding.find(options[:external_encoding])
      internal = options.key?(:internal_encoding) ? __internal(options[:internal_encoding] || "-") : nil
    elsif (encodings ||= options[:encoding])
      external, internal, has_mark = __encodings(encodings)
    elsif style == :binary
      external = Encoding::BINARY
    end
    __set_encodings(external, internal, options, style, is_readable)
    { internal: } if has_mark
  end

  def __ignore_encoding(options)
    used = options[:external_encoding] ? "external" : "internal"
    Primitive.warn_at_caller("Ignoring encoding parameter '#{options[:encoding]}': #{used}_encoding is used")
  end

  def __internal(name) = name != "-" && Encoding.find(name)

  # From an Encoding, or from text such as "BOM|UTF-8:UTF-16LE".
  def __encodings(given)
    return [given] if Primitive.is_a(given, Encoding)

    given = Primitive.implicit_string(given)
    raise ArgumentError, "invalid encoding name (non ASCII)" unless given.encoding.ascii_compatible?

    external, _, internal = given.partition(":")
    has_mark = external[0, 4].casecmp?("bom|")
    external = external[4..] if has_mark
    if has_mark && !external[0, 3].casecmp?("utf")
      has_mark = Primitive.warn_at_caller("BOM with non-UTF encoding #{external} is nonsense")
    end
    [IO.__find_encoding(external), internal.empty? ? nil : internal != "-" && IO.__find_encoding(internal), has_mark]
  end

  def __set_encodings(external, internal, options, style, is_readable)
    conversion = IO.__conversion(options) unless options.empty?
    has_newline = options[:newline] || (conversion && conversion.keys.any? { |key| key.end_with?("_newline") })
    raise ArgumentError, "newline decorator with binary mode" if style == :binary && has_newline
    if is_readable && style != :binary && !(external || Encoding.default_external).ascii_compatible? &&
       !(internal || Encoding.default_internal)
      raise ArgumentError, "ASCII incompatible encoding needs binmode"
    end

    conversion = { **conversion, universal_newline: true } if style == :text && is_readable && !has_newline
    Primitive.io_set_encodings(self, external, internal, conversion)
  end

  def set_encoding(external, internal = nil, **options)
    if internal
      external = Primitive.is_a(external, Encoding) ? external : IO.__find_encoding(Primitive.implicit_string(external))
      internal = Primitive.is_a(internal, Encoding) ? internal : __internal(Primitive.implicit_string(internal))
    elsif external
      external, internal = __encodings(external)
    end
    style = :binary if Primitive.io_has(self, :BINARY)
    __set_encodings(external, internal, options, style, Primitive.io_has(self, :READABLE))
    self
  end

  def set_encoding_by_bom
    Primitive.check_frozen(self)
    raise ArgumentError, "ASCII incompatible encoding needs binmode" unless binmode?
    raise ArgumentError, "encoding conversion is set" if internal_encoding
    unless [nil, Encoding::BINARY].include?(external_encoding)
      raise ArgumentError, "encoding is set to #{external_encoding} already"
    end
    return unless Primitive.io_has(self, :READABLE) && (marked = __read_mark)

    Primitive.io_set_encodings(self, marked, false, nil)
    marked
  end

  # Reads no further than a mark could reach, since a pipe may have no more for now.
  def __read_mark
    marks = %w[UTF-32LE UTF-32BE UTF-8 UTF-16LE UTF-16BE].to_h { |name| ["\uFEFF".encode(name).b, Encoding.find(name)] }
    start = String.new
    while marks.keys.any? { |mark| mark.size > start.size && mark.start_with?(start) } && (byte = getbyte)
      start << byte
    end
    mark, encoding = marks.find { |known, _| start.start_with?(known) }
    ungetbyte(start.delete_prefix(mark || ""))
    encoding
  end

  def reopen(target, mode = nil, **options)
    Primitive.check_frozen(self)
    if mode.nil? && options.empty? && !Primitive.is_string(target) && (other = Primitive.to_io(target, true))
      fileno
      Primitive.io_reopen(self, other, true)
      return self
    end
    mode ||= __same_mode unless options[:mode]
    file = Primitive.allocate(File).__open(target, mode, nil, options)
    begin
      Primitive.io_reopen(self, file, false)
    ensure
      file.close
    end
    self
  end

  def __same_mode
    return RDONLY unless Primitive.io_has(self, :WRITABLE)

    appends = !closed? && Primitive.descriptor_flags(fileno) & APPEND != 0
    Primitive.io_has(self, :READABLE) ? (appends ? "a+" : "r+") : (appends ? "a" : "w")
  end

  private def initialize_copy(other)
    other = Primitive.to_io(other, false)
    return self if Primitive.same(self, other)

    Primitive.io_tie(self, Primitive.io_tied_writer(other)&.dup)
    Primitive.io_duplicate(self, other)
  end
end

class File < IO
  def initialize(path, mode = nil, permissions = nil, **options)
    raise "reinitializing File" if Primitive.io_has(self, :INITIALIZED)

    name = Primitive.class_of(self)
    Primitive.warn_at_caller("#{name}::new() does not take block; use #{name}::open() instead") if block_given?
    fd = permissions.nil? && !Primitive.is_string(path) && Integer.try_convert(path)
    fd ? __adopt(fd, mode, options) : __open(path, mode, permissions, options)
  end
end

module Kernel
  module_function

  def open(*arguments, **options, &block)
    unless arguments[0].respond_to?(:to_open)
      unless arguments.size.between?(1, 3)
        raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..3)"
      end

      return File.open(Primitive.to_path(arguments[0]), *arguments.drop(1), **options, &block)
    end
    io = arguments[0].to_open(*arguments.drop(1), **options)
    return io unless block

    begin
      yield io
    ensure
      io.close if io.respond_to?(:close)
    end
  end
end
