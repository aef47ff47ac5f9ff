# `pread` at the end empties its buffer, and a negative source offset is refused.
buffer = +"old"
File.open(__FILE__) { |file| p((file.pread(1, file.size, buffer) rescue $!.class), buffer) }
Warning[:experimental] = false
p((IO::Buffer.new(4).set_string("abc", 0, 1, -1) rescue $!))
