# Dir's iterators and conveniences.

class Dir
  include Enumerable

  class << self
    def open(path, encoding: nil)
      dir = new(path, encoding: encoding)
      return dir unless block_given?

      begin
        yield dir
      ensure
        dir.close
      end
    end

    def entries(path, encoding: nil) = Dir.open(path, encoding: encoding, &:to_a)
    def children(path, encoding: nil) = Dir.open(path, encoding: encoding, &:children)

    def foreach(path, encoding: nil, &block)
      return enum_for(:foreach, path, encoding: encoding) unless block

      Dir.open(path, encoding: encoding) { |dir| dir.each(&block) }
      nil
    end

    def each_child(path, encoding: nil, &block)
      return enum_for(:each_child, path, encoding: encoding) unless block

      Dir.open(path, encoding: encoding) { |dir| dir.each_child(&block) }
      nil
    end

    def exist?(path) = File.directory?(path)

    def empty?(path)
      path = Primitive.to_path(path)
      Primitive.stat_of(path, :rb_dir_s_empty_p).directory? &&
        Dir.open(path) { |dir| dir.each_child { break } ? true : false }
    end

    def glob(pattern, positional_flags = 0, flags: positional_flags, base: nil, sort: true, &block)
      Primitive.boolean_option(sort, :sort)
      if Primitive.is_string(pattern) && pattern.b.include?("\0")
        raise ArgumentError, "nul-separated glob pattern is deprecated"
      end

      base = base.path if Primitive.is_a(base, Dir)
      found = []
      (Array.try_convert(pattern) || [pattern]).each { |each| Primitive.dir_glob(found, each, flags, base, sort) }
      return found unless block

      found.each(&block)
      nil
    end

    def [](*patterns, base: nil, sort: true)
      Dir.glob(patterns.size == 1 ? patterns[0] : patterns, base: base, sort: sort)
    end

    def chdir(path = (ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set")))
      path = Primitive.to_path(path)
      block_given? ? Dir.__visit(path) { yield path } : Dir.__move(path)
    end

    def fchdir(fd, &block) = block ? Dir.__visit(Primitive.to_index(fd), &block) : Dir.__move(Primitive.to_index(fd))

    def __check_visitor
      raise "conflicting chdir during another chdir block" if @visitor && !Primitive.same(@visitor, Thread.current)
    end

    def __move(target)
      __check_visitor
      Primitive.warn_at_caller("conflicting chdir during another chdir block") if @visitor
      Primitive.dir_change(target)
    end

    def __visit(target)
      __check_visitor
      previous = Primitive.is_integer(target) ? Dir.new(".") : pwd
      outer = @visitor
      Primitive.dir_change(target)
      begin
        @visitor = Thread.current
        yield
      ensure
        @visitor = outer
        Primitive.dir_change(Primitive.is_string(previous) ? previous : previous.fileno)
        previous.close unless Primitive.is_string(previous)
      end
    end
  end

  def initialize(path, encoding: nil)
    @path = Primitive.to_path(path)
    @encoding = encoding && Encoding.find(encoding)
    Primitive.dir_open(self, @path)
  end

  def path = @path&.dup
  alias to_path path
  def inspect = "#<#{Primitive.class_of(self)}:#{@path}>"
  def chdir(&block) = Dir.fchdir(fileno, &block)
  def children = each_child.to_a

  def read
    name = Primitive.dir_read(self, @encoding)
    return name unless name && Encoding.default_internal

    (name.encode(Encoding.default_internal) rescue name)
  end

  def pos=(position)
    seek(position)
    position
  end

  def each
    return Primitive.enumerator(self, :each) unless block_given?

    rewind
    while (name = read)
      yield name
    end
    self
  end

  def each_child
    return Primitive.enumerator(self, :each_child) unless block_given?

    each { |name| yield name unless name == "." || name == ".." }
  end
end
