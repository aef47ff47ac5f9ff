# Locks and queues lose and repeat nothing, however the threads interleave.
require "monitor"

lock = Mutex.new
total = 0
Array.new(4) { Thread.new { 25.times { lock.synchronize { seen = total; Thread.pass; total = seen + 1 } } } }.each(&:join)
p total, Thread.new { lock.lock }.value.locked?

queue = SizedQueue.new(2)
consumers = Array.new(3) { Thread.new { Array.new(40) { queue.pop }.compact } }
Array.new(2) { |seed| Thread.new { random = Random.new(seed); 20.times { queue << (seed * 20 + it); Thread.pass if random.rand(2) == 0 } } }.each(&:join)
queue.close
p consumers.flat_map(&:value).sort == (0...40).to_a, Queue.new.pop(timeout: 0.001), SizedQueue.new(1).push(1).push(2, timeout: 0)

ready = ConditionVariable.new
open = false
waiters = Array.new(3) { |n| Thread.new { lock.synchronize { ready.wait(lock) until open; n } } }
Thread.pass until waiters.all?(&:stop?)
lock.synchronize { open = true; ready.broadcast }
p waiters.map(&:value)

class Mailbox
  include MonitorMixin

  def initialize
    super
    @arrived = new_cond
  end

  def put(letter) = synchronize { @letter = letter; @arrived.signal }
  def take = synchronize { synchronize { @arrived.wait_until { @letter } }; [@letter, mon_owned?] }
end
box = Mailbox.new
reader = Thread.new { box.take }
Thread.pass until reader.stop?
box.put("hello")
p reader.value, box.mon_locked?

[-> { lock.unlock }, -> { lock.synchronize { lock.lock } }, -> { Queue.new.pop(true) }, -> { queue << 1 }].each do |misuse|
  misuse.call
rescue ThreadError, ClosedQueueError => e
  puts e.message
end
