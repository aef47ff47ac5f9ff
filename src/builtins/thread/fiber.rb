# Blocking fibers, and the scheduler that the others wait through.

class Fiber
  def self.blocking? = current.blocking? && 1

  def self.blocking
    fiber = current
    was_blocking = Primitive.fiber_set_blocking(fiber, true)
    begin
      yield fiber
    ensure
      Primitive.fiber_set_blocking(fiber, was_blocking)
    end
  end

  def self.scheduler = Primitive.current_thread.__scheduler

  def self.set_scheduler(scheduler)
    unless scheduler.nil?
      missing = %i[block unblock io_wait kernel_sleep].find { |name| !scheduler.respond_to?(name) }
      raise ArgumentError, "Scheduler must implement ##{missing}" if missing
    end
    Primitive.current_thread.__replace_scheduler(scheduler)
  end

  def self.schedule(...)
    raise "No scheduler is available!" unless scheduler

    scheduler.fiber(...)
  end
end
