# Deflate, Inflate and the checksums.
require "zlib"

def failure = yield rescue puts("#{$!.class}: #{$!.message}")

p Zlib.crc32("123456789"), Zlib.adler32("123456789"), Zlib.crc32("6789", Zlib.crc32("12345")), Zlib.crc_table[1]
p Zlib.crc32_combine(Zlib.crc32("12345"), Zlib.crc32("6789"), 4), Zlib.adler32_combine(Zlib.adler32("1"), Zlib.adler32("2"), 1)

random = Random.new(1)
p(Array.new(6) do
  text = random.bytes(random.rand(1000)).unpack1("H*")
  packed = Zlib.deflate(text, random.rand(10))
  inflater = Zlib::Inflate.new
  step = random.rand(100..500)
  (0..packed.size).step(step).map { |at| inflater.inflate(packed[at, step]) }.join + inflater.finish == text
end.uniq)

sizes = []
Zlib::Inflate.new.inflate(Zlib.deflate("0" * 40_000)) { |chunk| sizes << chunk.size }
p sizes

deflater = Zlib::Deflate.new
deflater.set_dictionary("abcabc")
first = deflater.deflate("abcabc", Zlib::SYNC_FLUSH)
copy = deflater.dup
[deflater << "one", copy << "two"].each do |stream|
  inflater = Zlib::Inflate.new
  inflater.add_dictionary("abcabc")
  p inflater.inflate(first + stream.finish + "rest"), inflater.finished?, inflater.total_out, inflater.finish
end

p Zlib.inflate((Zlib::Deflate.new(0) << "slow").tap { _1.params(9, 0) }.deflate(" fast", Zlib::FINISH))
failure { Zlib.inflate(first) }
failure { Zlib.inflate("not compressed") }
failure { Zlib.inflate(Zlib.deflate("cut short").chop) }
failure { Zlib::Deflate.new(42) }
failure { deflater.tap(&:close) << "more" }

# A short text takes a smaller buffer, and must not come out differently for it.
texts = Array.new(60) { random.bytes(random.rand(300)).unpack1("H*") }
p(texts.all? { |text| Zlib.deflate(text) == Zlib::Deflate.new.deflate(text, Zlib::FINISH) })
