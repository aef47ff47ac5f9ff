# The Ruby side of Monitor, and the mixin that gives any object one.

class Monitor
  def synchronize
    Primitive.monitor_enter(self)
    begin
      yield
    ensure
      Primitive.monitor_exit(self)
    end
  end
  alias mon_synchronize synchronize

  def new_cond = MonitorMixin::ConditionVariable.new(self)
end

module MonitorMixin
  class ConditionVariable
    def initialize(monitor)
      @monitor = monitor
      @condition = Thread::ConditionVariable.new
    end

    def wait(timeout = nil) = @monitor.wait_for_cond(@condition, timeout)

    def wait_while
      wait while yield
    end

    def wait_until
      wait until yield
    end

    def signal = __owned_condition.signal
    def broadcast = __owned_condition.broadcast

    private def __owned_condition
      @monitor.mon_check_owner
      @condition
    end
  end

  def self.extend_object(object)
    super
    Primitive.call_private(object.mon_initialize)
  end

  def mon_enter = @monitor.enter
  def mon_exit = @monitor.exit
  def mon_try_enter = @monitor.try_enter
  alias try_mon_enter mon_try_enter
  def mon_locked? = @monitor.mon_locked?
  def mon_owned? = @monitor.mon_owned?
  def mon_synchronize(&block) = @monitor.synchronize(&block)
  alias synchronize mon_synchronize

  # A class may ask for a condition before it calls `super` in `initialize`.
  def new_cond = (@monitor ||= ::Monitor.new).new_cond

  private

  def initialize(...)
    super
    mon_initialize
  end

  # A copy starts with its original's monitor, and may ask for one of its own.
  def mon_initialize
    raise ThreadError, "already initialized" if Primitive.same(@monitor_owner, self)

    @monitor = ::Monitor.new if @monitor_owner || !@monitor
    @monitor_owner = self
  end

  def mon_check_owner = @monitor.mon_check_owner
end
