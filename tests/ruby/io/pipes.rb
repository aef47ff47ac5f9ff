# A thread that waits on a pipe stops only itself.
reader, writer = IO.pipe
p reader.read_nonblock(1, exception: false) # prints: :wait_readable
consumer = Thread.new { reader.read.size }
writer.write("x" * 200_000)
writer.close
p consumer.value # prints: 200000

reader, writer = IO.pipe
waiter = Thread.new { reader.gets rescue $!.message }
Thread.pass until waiter.stop?
reader.close
p waiter.value # prints: "stream closed in another thread"
writer.puts "nobody reads this" # raises: Errno::EPIPE: Broken pipe
