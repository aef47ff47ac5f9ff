# Coverage of lines, counted by a TracePoint in the files that are loaded after `setup`.

module Coverage
  def self.supported?(mode)
    raise TypeError, "wrong argument type #{mode.class} (expected Symbol)" unless Primitive.is_symbol(mode)

    mode == :lines || mode == :oneshot_lines
  end

  def self.setup(modes = Primitive.undefined)
    raise "coverage measurement is already setup" if @counts

    @mode = Primitive.is_undefined(modes) ? nil : __mode(modes)
    @counts, @reached = {}, {}
    @tracer = TracePoint.new(:line) { |event| __count(event.path, event.lineno) }
    Primitive.observe_loading(self)
    nil
  end

  def self.__mode(modes)
    raise TypeError, "no implicit conversion of #{modes.class} into Hash" unless modes == :all || Hash.try_convert(modes)
    raise NotImplementedError, "only lines can be measured" if modes == :all || modes[:branches] || modes[:methods]
    raise "cannot enable lines and oneshot_lines simultaneously" if modes[:lines] && modes[:oneshot_lines]

    %i[lines oneshot_lines].find { |mode| modes[mode] } or raise "no measuring target is specified"
  end

  def self.__loading(path)
    @counts[path] = line_stub(path)
    @reached[path] = []
  end

  def self.__count(path, line)
    counts = @counts[path]
    return unless line > 0 && counts && counts[line - 1]

    @reached[path] << line if (counts[line - 1] += 1) == 1
  end

  def self.line_stub(path) = Primitive.coverage_stub(File.binread(path), File.path(path))

  def self.running? = @counts ? @tracer.enabled? : false

  def self.start(*modes)
    setup(*modes)
    resume
  end

  def self.resume
    raise "coverage measurement is not set up yet" unless @counts
    raise "coverage measurement is already running" if running?

    @tracer.enable
    nil
  end

  def self.suspend
    raise "coverage measurement is not running" unless running?

    @tracer.disable
    nil
  end

  def self.peek_result
    raise "coverage measurement is not enabled" unless @counts

    @counts.to_h do |path, counts|
      lines = (@mode == :oneshot_lines ? @reached[path] : counts).dup
      [path, @mode ? { @mode => lines } : lines]
    end.freeze
  end

  def self.result(options = { stop: true, clear: true })
    result = peek_result
    warn "warning: stop implies clear", uplevel: nil if options[:stop] && !options[:clear]
    if options[:stop]
      @tracer.disable
      Primitive.observe_loading(@counts = nil)
    elsif options[:clear]
      @mode == :oneshot_lines ? @reached.each_value(&:clear) : @counts.each_value { |counts| counts.map! { |count| count && 0 } }
    end
    result
  end
end
