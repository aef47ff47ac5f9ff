# The gzip format.
require "zlib"
require "stringio"

def failure = yield rescue puts("#{$!.class}: #{$!.message}")
def reader(bytes) = Zlib::GzipReader.new(StringIO.new(bytes), external_encoding: "UTF-8")

io = StringIO.new("".b)
Zlib::GzipWriter.wrap(io, Zlib::BEST_SPEED) do |file|
  file.mtime = 86_400
  file.orig_name = "notes.txt"
  file.comment = "café"
  file.puts "één", ["twee"]
  file.printf("\n\n%03d", 7)
  file << :end
  p file.pos
  failure { file.comment = "late" }
end
packed = io.string
p packed[0, 26]

file = reader(packed + "after")
p file.mtime.to_i, file.orig_name, file.comment, file.level, file.os_code
p file.getc, file.gets(1), file.gets, file.gets(""), file.lineno, file.pos, file.unused
file.ungetc("x")
p file.readpartial(2), file.each_byte.first(2), file.read, file.eof?, file.read(1), file.unused
file.rewind
p file.readlines
file.close
failure { file.read }

p Zlib::GzipReader.zcat(StringIO.new(Zlib.gzip("a") + Zlib.gzip("b", level: 9)))
p reader(Zlib.gzip("line\n" * 100_000)).read.size
failure { Zlib.gunzip("plain text, not gzip") }
failure { reader(packed[0..-12]).read }
failure { reader(packed[0..-3]).tap(&:read).close }
failure { Zlib.gunzip(packed[0..-9] + "\0" * 8) }
failure { Zlib.gunzip(packed[0..-5] + "\0" * 4) }
