# The arguments of spawn, system, exec and IO.popen: a program, its environment, and the steps that precede it.

module Process
  class Command
    def initialize(arguments, options)
      arguments = arguments.dup
      if options.empty? && arguments.size > 1
        options = Hash.try_convert(arguments.last) && Hash.try_convert(arguments.pop)
      end
      changes = Hash.try_convert(arguments.first)
      arguments.shift if changes
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?

      @steps = []
      @redirections = {}
      @environment = ENV.to_hash
      options&.each { |key, value| add_option(key, value) }
      changes&.each { |name, value| change_variable(name, value) }
      read_words(arguments)
    end

    def name = @program

    def redirect(targets, source)
      (Primitive.is_array(targets) ? targets : [targets]).each do |target|
        fd = descriptor(target) || raise(ArgumentError, "wrong exec redirect")
        raise ArgumentError, "fd #{fd} specified twice" if @redirections.key?(fd)

        @redirections[fd] = source
      end
    end

    def launch(replaces)
      opened = []
      steps = @steps + redirection_steps(opened)
      variables = @environment.map { |name, value| name.b << "=" << value.b }
      program = locate
      begin
        Primitive.process_launch(program, @words, variables, steps, replaces)
      rescue Errno::ENOEXEC
        Primitive.process_launch("/bin/sh", ["sh", program, *@words.drop(1)], variables, steps, replaces)
      end
    ensure
      opened.each(&:close)
    end

    private

    def text(value)
      value = Primitive.implicit_string(value)
      value.b.include?("\0") ? raise(ArgumentError, "string contains null byte") : value
    end

    def change_variable(name, value)
      name = text(name)
      raise ArgumentError, "environment name contains a equal : #{name}" if name.include?("=")

      value.nil? ? @environment.delete(name) : @environment[name] = text(value)
    end

    def read_words(arguments)
      first = arguments.shift
      if (pair = Array.try_convert(first))
        raise ArgumentError, "wrong first argument" unless pair.size == 2

        @program = Primitive.to_path(pair[0])
        @words = [pair[1], *arguments].map { |word| text(word) }
      else
        @program = Primitive.to_path(first)
        @words = [@program, *arguments.map { |word| text(word) }]
        split_command_line if arguments.empty?
      end
    end

    def split_command_line
      words = @program.b.split(" ")
      shell_words = %w[! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg
                       fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit umask
                       unalias unset until wait while]
      if @program.b.count("*?{}[]<>()~&|\\\\$;'`\"\n#") > 0 || shell_words.include?(words[0]) || words[0]&.include?("=")
        @words = ["sh", "-c", @program]
        @program = "/bin/sh"
      else
        @words = words
        @program = words[0] || ""
      end
    end

    # A name that is not on the search path must not be found in the working directory instead.
    def locate
      return @program if @program.include?("/")

      directories = (@environment["PATH"] || ENV["PATH"] || "/usr/local/bin:/usr/bin:/bin").split(":", -1)
      candidates = directories.map { |directory| File.join(directory.empty? ? "." : directory.b, @program.b) }
      candidates.find { |path| File.file?(path) && File.executable?(path) } || begin
        Process.__reap(Primitive.process_launch("/bin/sh", ["sh", "-c", "exit 127"], [], [], false))
        raise Errno::ENOENT, @program
      end
    end

    def flag(key, value) = Primitive.boolean_option(value || false, key)

    def add_option(key, value)
      case key
      when :unsetenv_others then @environment.clear if flag(key, value)
      when :close_others then @steps << [key] if flag(key, value)
      when :chdir then @steps << [key, Primitive.to_path(value)]
      when :umask then @steps << [key, value]
      when :uid then @steps << [key, Process::UID.from_name(value)]
      when :gid then @steps.unshift([key, Process::GID.from_name(value)])
      when :pgroup then add_group(value == true ? 0 : Primitive.to_index(value)) if value
      when :in, :out, :err then redirect(key, value)
      when Symbol then add_limit(key, *value)
      when String then raise ArgumentError, "wrong exec option"
      else redirect(key, value)
      end
    end

    def add_group(group)
      group < 0 ? raise(ArgumentError, "negative process group ID : #{group}") : @steps << [:pgroup, group]
    end

    def add_limit(key, soft = nil, hard = soft)
      raise ArgumentError, "wrong exec option symbol: #{key}" unless key.start_with?("rlimit_")
      raise ArgumentError, "wrong exec rlimit option: #{key}" unless Process.const_defined?(key.upcase)

      @steps << [:limit, Process.const_get(key.upcase), soft, hard]
    end

    def descriptor(object)
      return object < 0 ? raise(ArgumentError, "negative file descriptor") : object if Primitive.is_integer(object)

      Primitive.is_symbol(object) ? %i[in out err].index(object) : IO.try_convert(object)&.fileno
    end

    # Every source is first copied above all the targets, so that one redirection cannot spoil another's source.
    def redirection_steps(opened)
      closed, rest = @redirections.partition { |_, source| source == :close }
      linked, direct = rest.partition { |_, source| Primitive.is_array(source) && source[0] == :child }
      files = {}.compare_by_identity
      sources = direct.map { |target, source| files[source] ||= source_descriptor(target, source, opened) }
      spare = [*@redirections.keys, *sources, 2].max + 1
      spares = sources.map { |fd| opened.push(IO.for_fd(Primitive.descriptor_copy(fd, spare))).last }
      direct.zip(spares).map { |(target, _), io| [:copy, io.fileno, target] } +
        linked.map { |target, (_, source)| [:copy, descriptor(source), target] } +
        closed.map { |target, _| [:close, target] }
    end

    def source_descriptor(target, source, opened)
      source = [source, target == 1 || target == 2 ? "w" : "r"] if Primitive.is_string(source)
      return descriptor(source) || raise(ArgumentError, "wrong exec redirect action") unless Primitive.is_array(source)

      opened.push(File.new(source[0], source[1] || "r", source[2] || 0o644)).last.fileno
    end
  end
  private_constant :Command

  class << self
    def spawn(*arguments, **options) = __command(arguments, options).launch(false)
    def exec(*arguments, **options) = __command(arguments, options).launch(true)
    def __command(arguments, options) = Command.new(arguments, options)
  end
end

class IO
  class << self
    def popen(*arguments, **options)
      options = arguments.pop if options.empty? && arguments.size > 1 && Primitive.is_hash(arguments.last)
      environment = Primitive.is_hash(arguments.first) ? [arguments.shift] : []
      unless arguments.size.between?(1, 2)
        raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)"
      end

      io = allocate.__start_child(environment, arguments[0], arguments[1], options)
      return io unless block_given?

      unless io
        yield nil
        Process.exit!(0)
      end
      begin
        yield io
      ensure
        __finish(io)
      end
    end
  end

  # Nil in the child, where the command is "-".
  def __start_child(environment, command, mode, options)
    own = options.slice(:mode, :flags, :binmode, :textmode, :encoding, :external_encoding, :internal_encoding,
                        *IO.__conversion_keys)
    flags, style, encodings = IO.__mode(mode, own)
    access = (flags || RDONLY) & 3
    command = __child_command(environment, command, options.except(*own.keys))
    from_child, child_output = IO.pipe if access != WRONLY
    child_input, to_child = IO.pipe if access != RDONLY
    begin
      @pid = command ? __spawn_child(command, child_input, child_output) : __fork_child(child_input, child_output)
    ensure
      [child_input, child_output, *([from_child, to_child] unless @pid)].compact.each(&:close)
    end
    return unless @pid

    Primitive.io_take_over(self, from_child || to_child)
    Primitive.io_set(self, :DUPLEX, access == RDWR)
    Primitive.io_tie(self, to_child) if access == RDWR
    __configure(style, encodings, own)
    self
  end

  def __child_command(environment, command, options)
    unless (words = Array.try_convert(command)&.dup)
      return command == "-" ? nil : Process.__command([*environment, command], options)
    end

    options = words.pop.merge(options) if Primitive.is_hash(words.last)
    environment = [words.shift.merge(*environment)] if Primitive.is_hash(words.first)
    words[0] = [words[0], words[0]] unless words.empty? || Primitive.is_array(words[0])
    Process.__command(environment + words, options)
  end

  def __spawn_child(command, input, output)
    command.redirect(0, input) if input
    command.redirect(1, output) if output
    command.launch(false)
  end

  def __fork_child(input, output)
    pid = Process.fork
    return pid if pid

    STDIN.reopen(input) if input
    STDOUT.reopen(output) if output
    nil
  end
end

module Kernel
  module_function

  def spawn(...) = Process.spawn(...)
  def exec(...) = Process.exec(...)
  def `(command) = IO.popen(Primitive.implicit_string(command), &:read)

  def system(*arguments, exception: false, **options)
    Primitive.boolean_option(exception, :exception) unless exception.nil?
    command = Process.__command(arguments, options)
    begin
      pid = command.launch(false)
    rescue SystemCallError
      exception ? raise : (return nil)
    end
    status = Process.__reap(pid)
    return true if status.success?
    return false unless exception

    raise "Command failed with #{status.__outcome}: #{arguments.grep_v(Hash).flatten.first}"
  end
end
