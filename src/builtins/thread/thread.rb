# The settings of a thread, and its last acts.

class Thread
  def self.abort_on_exception = Thread.__aborts
  def self.report_on_exception = Thread.__reports

  def self.abort_on_exception=(aborts)
    Thread.__set_aborts(aborts)
  end

  def self.report_on_exception=(reports)
    Thread.__set_reports(reports)
  end

  # Subclasses share these two settings with Thread.
  def self.__aborts = @aborts || false
  def self.__reports = !@is_silent
  def self.__set_aborts(aborts) = (@aborts = aborts ? true : false)
  def self.__set_reports(reports) = (@is_silent = !reports)

  def self.exit = current.kill
  def self.pending_interrupt?(*error) = current.pending_interrupt?(*error)

  def self.kill(thread)
    Kernel.raise TypeError, "wrong argument type #{thread.class} (expected VM/thread)" unless Primitive.is_a(thread, Thread)

    thread.kill
  end

  def name = @name
  def priority = @priority || 0
  def abort_on_exception = @aborts || false
  def report_on_exception = !@is_silent
  def group = @group

  def name=(name)
    @name = name.nil? ? nil : __checked_name(name)
  end

  def __checked_name(name)
    text = String.try_convert(name)
    Kernel.raise TypeError, "no implicit conversion of #{name.class} into String" unless text
    Kernel.raise ArgumentError, "ASCII incompatible encoding (#{text.encoding})" unless text.encoding.ascii_compatible?
    Kernel.raise ArgumentError, "string contains null byte" if text.include?("\0")
    text.dup.freeze
  end

  # Only a record: every thread gets the same time slice.
  def priority=(priority)
    @priority = Primitive.to_index(priority).clamp(-3, 3)
  end

  def abort_on_exception=(aborts)
    @aborts = aborts ? true : false
  end

  def report_on_exception=(reports)
    @is_silent = !reports
  end

  def __join_group(group) = (@group = group)
  def __scheduler = @scheduler

  def __inherit(parent)
    @group = parent.group
    Kernel.raise ThreadError, "can't start a new thread (frozen thread group)" if @group.frozen?
    @priority = parent.priority
    @is_silent = !Thread.__reports
  end

  def __replace_scheduler(scheduler)
    if @scheduler.respond_to?(:scheduler_close) then @scheduler.scheduler_close
    elsif @scheduler.respond_to?(:close) then @scheduler.close
    end
    scheduler
  ensure
    @scheduler = scheduler
  end

  # Says whether the exception that ended the thread goes on to the main one.
  def __wind_up(exception)
    __replace_scheduler(nil) if @scheduler
    return false unless exception
    return true if Primitive.is_a(exception, SystemExit)

    unless @is_silent
      $stderr.write("#{inspect} terminated with exception (report_on_exception is true):\n")
      $stderr.write(Primitive.thread_report(exception))
    end
    @aborts || Thread.__aborts || $DEBUG
  end
end
