# Fibers that are not blocking wait for I/O and for children through the scheduler, which is closed before `at_exit`.
class Reactor
  def initialize = @waiting = []
  def fiber(&) = Fiber.new(&).tap(&:resume)
  def block(*) = raise(NotImplementedError)
  def unblock(*) = raise(NotImplementedError)
  def kernel_sleep(*) = raise(NotImplementedError)
  def fiber_interrupt(fiber, error) = fiber.raise(error)
  def io_select(*) = :selected

  def io_wait(io, events, timeout)
    return false if timeout

    @waiting << [io, events, Fiber.current]
    Fiber.yield
  end

  def process_wait(pid, flags)
    puts "asked about a child"
    Fiber.blocking { Process::Status.wait(pid, flags) }
  end

  def close
    while (io, events, fiber = @waiting.shift)
      io.wait(events, 0) ? fiber.resume(events) : @waiting << [io, events, fiber]
    end
    puts "closed"
  end
end

at_exit { puts "at_exit" }
Fiber.set_scheduler(Reactor.new)
reader, writer = IO.pipe
Fiber.schedule { p reader.gets, reader.wait_readable ? :buffered : :empty, reader.read.size }
Fiber.schedule do
  writer.write("first\n#{"x" * 300_000}")
  writer.close
end
Fiber.schedule do
  quiet, open = IO.pipe
  p quiet.wait_readable(60), IO.select([quiet])
  Process.wait(spawn("exit 3"))
  p $?.exitstatus
  open.close
end
puts "scheduled"
