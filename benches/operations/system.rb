# Files, directories, pipes, the environment and child processes.

# In memory where that can be had: the disk takes far longer than either Ruby, and varies.
SCRATCH = "#{File.writable?("/dev/shm") ? "/dev/shm" : "/tmp"}/rutile-operations-#{Process.pid}".freeze
BUFFER = String.new
Dir.mkdir(SCRATCH)
at_exit { File.delete(*Dir["#{SCRATCH}/*"]) && Dir.rmdir(SCRATCH) }

def reading(name, &read)
  operation(name) do |size|
    File.write(path = "#{SCRATCH}/input", "a line of about this length, 12345\n" * size)
    -> { read.call(path) }
  end
end

def writing(name, &write)
  operation(name) { |size| -> { File.open(File::NULL, "w") { |file| write.call(file, size) } } }
end

def once(name, &run) = Operations.define(name, [1], ->(_) { run })

reading("File.read") { |path| File.read(path).size }
reading("File.readlines") { |path| File.readlines(path, chomp: true).size }
reading("File.foreach") { |path| File.foreach(path).count }
reading("IO#gets") { |path| File.open(path) { |file| nil while file.gets } }
reading("IO#each_line") { |path| File.open(path, "r:UTF-8") { |file| file.each_line(&:size).lineno } }
reading("IO#getc") { |path| File.open(path) { |file| nil while file.getc } }
reading("IO#each_byte") { |path| File.open(path, "rb") { |file| file.each_byte(&:succ).pos } }
reading("IO#read(16)") { |path| File.open(path, "rb") { |file| nil while file.read(16) } }
reading("IO#read(4096, buffer)") { |path| File.open(path, "rb") { |file| nil while file.read(4096, BUFFER) } }
reading("Kernel#gets") { |path| ARGV.replace([path]) && (nil while gets) }
reading("ARGF.each_line") { |path| ARGV.replace([path]) && ARGF.each_line(&:size) && nil }
reading("IO.copy_stream") { |path| IO.copy_stream(path, "#{SCRATCH}/copy") }
writing("IO#puts") { |file, size| size.times { |i| file.puts i, "text" } }
writing("IO#print") { |file, size| size.times { |i| file.print i, " " } }
writing("IO#<<") { |file, size| size.times { file << "text" << "\n" } }
writing("IO#printf") { |file, size| size.times { |i| file.printf("%5d\n", i) } }
writing("IO#putc") { |file, size| size.times { file.putc 65 } }
once("File.write") { File.write("#{SCRATCH}/output", "text") }
once("File.exist?") { File.exist?(SCRATCH) }
once("File.mtime") { File.mtime(SCRATCH).class }
once("File.join") { File.join("lib", "deep", "name.rb") }
once("File.basename") { File.basename("lib/deep/name.rb", ".*") }
once("File.expand_path") { File.expand_path("../name.rb", "/lib/deep") }
once("File.fnmatch?") { File.fnmatch?("**/*.rb", "lib/deep/name.rb", File::FNM_PATHNAME) }
once("Dir.glob") { Dir.glob("**/*.rb", base: File.dirname(__dir__)).size }
once("Dir.children") { Dir.children(__dir__).size }
once("IO.pipe") { IO.pipe { |reader, writer| writer.write("text") && reader.readpartial(9) } }
once("IO.select") { IO.select(nil, [STDERR], nil, 0).size }
once("ENV[]") { ENV["PATH"] }
once("ENV.to_h") { ENV.to_h.key?("PATH") }
once("Process.clock_gettime") { Process.clock_gettime(Process::CLOCK_MONOTONIC).class }
once("system") { system("true") }
once("backticks") { `echo text` }
