# Threads start, wait, fail and are killed, and report each state.
Thread.report_on_exception = false
class Worker < Thread
  def initialize(factor) = super(7) { |n| n * factor }
end
p Worker.new(6).value

sleeper = Thread.new { sleep }
Thread.pass until sleeper.stop?
p sleeper.status, sleeper.join(0.001), sleeper.run.join.status

failed = Thread.new { raise IOError, "broken" }
begin
  failed.join
rescue IOError => e
  p e.message, failed.status
end

log = []
victim = Thread.new { Fiber.new { begin; sleep; ensure; log << :fiber; end }.resume; log << :never }
Thread.pass until victim.stop?
p victim.kill.value, log

masked = Thread.new do
  Thread.handle_interrupt(RuntimeError => :never) do
    log << :masked
    Thread.pass until Thread.pending_interrupt?
    log << :finished
  end
rescue RuntimeError => e
  e.message
end
Thread.pass until log.include?(:masked)
masked.raise("late")
p masked.value, log

group = ThreadGroup.new
p Thread.new { group.add(Thread.current); Thread.new { Thread.current.group }.value }.value.equal?(group)

begin
  Queue.new.pop
rescue Exception => e
  p e.class, e.message.lines.first.chomp
end
