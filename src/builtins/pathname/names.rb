# What Pathname does with the text of a path alone.
class Pathname
  VERSION = "0.4.0"
  SEPARATOR_PAT = %r{/}

  private def initialize(path)
    unless Primitive.is_string(path)
      path = path.to_path if path.respond_to?(:to_path)
      path = String.try_convert(path) || raise(TypeError, "Pathname.new requires a String, #to_path or #to_str")
    end
    raise ArgumentError, "pathname contains null byte" if path.include?("\0")

    # Subclasses, Marshal and YAML expect a visible instance variable.
    instance_variable_set(:@path, path.dup)
  end

  protected def path = instance_variable_get(:@path)

  def to_s = path.dup
  alias to_path to_s

  def inspect = "#<Pathname:#{path}>"

  def freeze
    path.freeze
    super
  end

  def ==(other) = Pathname === other && other.path == path
  alias === ==
  alias eql? ==

  def hash = path.hash

  # A separator sorts before every other character, so that a folder's contents follow it.
  def <=>(other) = (path.tr("/", "\0") <=> other.path.tr("/", "\0") if Pathname === other)

  def sub(*arguments, &block) = __like(path.sub(*arguments, &block))

  def sub_ext(extension) = __like(path.delete_suffix(File.extname(path)) + extension)

  def absolute? = path.start_with?("/")

  def relative? = !absolute?

  def root? = absolute? && __names.empty?

  def parent = self + ".."

  def basename(...) = __like(File.basename(path, ...))

  def dirname = __like(File.dirname(path))

  def extname = File.extname(path)

  def split = File.split(path).map { |part| __like(part) }

  def fnmatch(pattern, ...) = File.fnmatch(pattern, path, ...)

  def fnmatch?(pattern, ...) = File.fnmatch?(pattern, path, ...)

  def each_filename(&block)
    return to_enum(:each_filename) unless block

    __names.each(&block)
    nil
  end

  def ascend
    return to_enum(:ascend) unless block_given?

    yield self
    rest = path
    while (prefix = __split_last(rest)[0]) != rest && !prefix.empty?
      rest = prefix
      yield __like(prefix.count("^/") == 0 ? prefix[0] : __without_last_slashes(prefix))
    end
  end

  def descend(&block)
    return to_enum(:descend) unless block

    ascend.reverse_each(&block)
    nil
  end

  def +(other)
    other = Pathname(other)
    return Pathname.new(other.path) if other.absolute?

    left = path
    right = other.path
    until right.empty? && !left.end_with?(".", "./")
      prefix, last = __split_last(left)
      first, _, rest = right.partition("/")
      if first == "." || first == ".." && last.empty? && absolute?
        right = rest.sub(%r{\A/+}, "")
      elsif last == "."
        left = prefix
      elsif first == ".." && !last.empty? && last != ".."
        left = prefix
        right = rest.sub(%r{\A/+}, "")
      else
        break
      end
    end
    prefix, last = __split_last(left)
    return Pathname.new(right.empty? && left.empty? ? "." : left + right) if last.empty?

    Pathname.new(right.empty? ? prefix + last : "#{prefix}#{last}/#{right}")
  end
  alias / +

  def join(*others)
    others.empty? ? self : self + others.map { |other| Pathname(other) }.reverse.inject { |rest, other| other + rest }
  end

  def cleanpath(consider_symlink = false)
    names = __names.each_with_object([]) do |name, kept|
      next if name == "." || name == ".." && kept.empty? && absolute?

      name == ".." && !consider_symlink && !kept.empty? && kept.last != ".." ? kept.pop : kept << name
    end
    return __like(absolute? ? "/" : ".") if names.empty?

    if consider_symlink && names.last != ".."
      names << "." if __names.last == "."
      names << "" if names.last != "." && path.end_with?("/")
    end
    __like("#{"/" if absolute?}#{names.join("/")}")
  end

  def relative_path_from(base)
    base = Pathname(base).cleanpath
    target = cleanpath
    if absolute? != base.absolute?
      raise ArgumentError, "different prefix: #{(absolute? ? "/" : "").inspect} and #{base.path.inspect}"
    end

    ours, theirs = [target, base].map { |clean| clean.each_filename.to_a - ["."] }
    shared = ours.zip(theirs).take_while { |mine, other| mine == other }.size
    raise ArgumentError, "base_directory has ..: #{base.path.inspect}" if theirs.drop(shared).include?("..")

    steps = [".."] * (theirs.size - shared) + ours.drop(shared)
    Pathname.new(steps.empty? ? "." : steps.join("/"))
  end

  private

  def __like(text) = self.class.new(text)

  def __names = path.b.split("/").reject(&:empty?).each { |name| name.force_encoding(path.encoding) }

  def __without_last_slashes(text)
    text = text.chop while text.end_with?("/")
    text
  end

  # The text up to the last name, and that name, which is empty if there is none.
  def __split_last(text)
    trimmed = __without_last_slashes(text)
    return [text, ""] if trimmed.empty?

    prefix, slash, last = trimmed.rpartition("/")
    [prefix + slash, last]
  end
end
