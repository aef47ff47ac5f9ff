# Storage is inherited by copy, locals belong to a fiber, and variables to a thread.
Fiber[:user] = "ann"
Thread.current[:local] = 1
Thread.current.thread_variable_set(:shared, 2)
look = -> { [Fiber[:user], Thread.current[:local], Thread.current.thread_variable_get(:shared)] }
p Fiber.new(&look).resume, Thread.new(&look).value, Fiber.new(storage: nil, &look).resume
Fiber.new { Fiber[:user] = "bob" }.resume
p Fiber.current.storage, Thread.current.fetch(:missing) { |key| key }
Thread.current[:local] = nil
p Thread.current.key?(:local)
