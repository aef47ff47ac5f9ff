# Writing, reading and positioning a file, and the directory around it.
root = "/tmp/rutile-files-#{Process.pid}"
Dir.mkdir(root)
Dir.chdir(root) do
  File.open("é.txt", "w") { |file| file.puts "one", ["two\r", 3], "", "", "naïve" }
  File.write("é.txt", "last", mode: "a")
  p File.readlines("é.txt", chomp: true), File.readlines("é.txt", ""), File.foreach("é.txt", 3).to_a, File.size("é.txt")
  File.open("é.txt", "r+") do |file|
    p file.gets, file.lineno, file.pos, file.getc, file.ungetc("T"), file.read(3)
    file.write("!")
    file.rewind
    p file.read, file.eof?, file.read(1)
  end
  File.binwrite("marked", "\xEF\xBB\xBFcaf\xC3\xA9\r\n")
  p File.read("marked", mode: "rt:BOM|UTF-8"), File.read("marked", nil, 3, encoding: "UTF-8:ISO-8859-1").bytes
  Dir.mkdir("sub")
  IO.copy_stream("marked", "sub/copy.txt")
  File.symlink("sub", ".link")
  p Dir["**/*.{txt,rb}"], Dir.glob("*/", File::FNM_DOTMATCH), Dir.children(".").sort, File.ftype(".link")
  [-> { File.read("missing") }, -> { File.open("marked") { |file| file.write("x") } }, -> { Dir.rmdir("sub") }].each do |fault|
    fault.call
  rescue StandardError => e
    puts "#{e.class}: #{e.message}"
  end
  File.delete("é.txt", "marked", ".link", "sub/copy.txt")
  Dir.rmdir("sub")
end
Dir.rmdir(root)
