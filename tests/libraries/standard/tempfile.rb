require "tempfile"

file = Tempfile.new(["report", ".txt"])
file.puts "first", "second"
file.rewind
p file.gets, file.size, File.extname(file.path), File.stat(file.path).mode.to_s(8)
path = file.path
file.close!
p File.exist?(path), File.exist?(Tempfile.create { |scratch| scratch.path })
