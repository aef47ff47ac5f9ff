# Fibers that are not blocking wait for sleeps, queues and locks through the thread's scheduler.
class RoundRobin
  def initialize = @ready = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def block(_blocker, _timeout) = Fiber.yield
  def unblock(_blocker, fiber) = @ready << fiber
  def io_wait(*) = raise(NotImplementedError)
  def fiber_interrupt(fiber, error) = fiber.raise(error)
  def close = (@ready.shift.resume until @ready.empty?)

  def kernel_sleep(_duration = nil)
    @ready << Fiber.current
    Fiber.yield
  end
end

log = []
Thread.new do
  Fiber.set_scheduler(RoundRobin.new)
  queue = Queue.new
  lock = Mutex.new
  Fiber.schedule { log << queue.pop }
  2.times { |n| Fiber.schedule { lock.synchronize { log << n; sleep 100; queue << :item } } }
  log << :scheduled
end.join
p log
