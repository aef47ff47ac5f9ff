# Values travel both ways through resume, yield and transfer, and wrong switches are refused.
fiber = Fiber.new { |a, b, scale: 1| Fiber.yield((a + b) * scale, Fiber.yield) }
p fiber.resume(1, 2, scale: 10), fiber.resume(:x), fiber.resume(4, 5), fiber.alive?

def refusal
  yield
rescue FiberError => e
  puts e.message
end
root = Fiber.current
refusal { Fiber.yield }
refusal { root.resume }
refusal { Fiber.new { root.resume }.resume }
refusal { Fiber.new { root.transfer }.resume }
refusal { Fiber.new { 1 }.raise }
stranger = Fiber.new { 1 }
Thread.new { refusal { stranger.resume } }.join

log = []
second = Fiber.new { |word| log << word; :from_second }
first = Fiber.new { log << :first; second.transfer(:second); log << :never }
p first.transfer, log

waiting = Fiber.new do
  Fiber.yield
rescue IOError => e
  Fiber.yield e.message
ensure
  puts "unwound"
end
waiting.resume
p waiting.raise(IOError, "wake up"), waiting.kill.alive?
