# A StringIO reads and writes its String at a position.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

require "stringio"

io = StringIO.new
io << "é" << 1
io.puts "a", [2, ["b\n"]]
io.printf("%03d", 7)
p io.string, io.pos, io.rewind, io.getc, io.gets(chomp: true), io.lineno, io.read(2), io.readlines, io.eof?, io.read(1), io.read
io = StringIO.new(+"abc")
io.seek(5)
io.write("z")
io.pos = 1
io.ungetc("12")
p io.string, io.each_line(2).to_a, io.truncate(1), io.string
show { io.readchar }
show { StringIO.new("a".freeze).write("b") }
show { StringIO.new(+"a", "w").read }
show { io.pos = -1 }
