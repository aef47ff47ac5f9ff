# A thread does not see a class that another thread is still autoloading.
autoload :Slow, "#{__dir__}/fixtures/slow"
p Array.new(3) { Thread.new { Slow.ready? } }.map(&:value) # prints: [true, true, true]
