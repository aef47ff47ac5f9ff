# The libraries inside the binary. YAML needs an installed Ruby.
%w[json strscan stringio digest zlib date yaml].each { require _1 }

def records(size)
  Array.new(size) do |i|
    { "id" => i * 7919, "name" => "user #{i}", "score" => i / 7.0, "active" => i.even?, "tags" => ["a", "café", nil], "home" => { "zip" => "0#{i}x" } }
  end
end

def prose(size)
  random = Random.new(1)
  words = %w[the quick brown fox 42 jumps over 3.14 lazy dogs and_cats while 1000 birds watch]
  Array.new(size) { "#{Array.new(6) { words.sample(random: random) }.join(' ')}\n" }.join
end

def days(size) = Array.new(size) { |i| Date.new(2000, 1, 1) + (i * 11) }

operation("JSON.parse", small: 1) { |size| JSON.generate(records(size)).then { |text| -> { JSON.parse(text) } } }
operation("JSON.parse, symbols", small: 1) { |size| JSON.generate(records(size)).then { |text| -> { JSON.parse(text, symbolize_names: true) } } }
operation("JSON.generate", small: 1) { |size| records(size).then { |data| -> { JSON.generate(data) } } }
operation("JSON.pretty_generate", small: 1) { |size| records(size).then { |data| -> { JSON.pretty_generate(data) } } }
operation("to_json", small: 1) { |size| records(size).then { |data| -> { data.to_json } } }

operation("StringScanner, tokens", small: 1) do |size|
  text = prose(size)
  lambda do
    scanner = StringScanner.new(text)
    count = 0
    count += (scanner.skip(/\s+/) || scanner.scan(/\d+(?:\.\d+)?/)&.size || scanner.scan(/\w+/).size) until scanner.eos?
    count
  end
end

operation("StringScanner, groups", small: 1) do |size|
  text = prose(size)
  lambda do
    scanner = StringScanner.new(text)
    count = 0
    count += scanner[1].size + scanner.peek(1).size + scanner.getch.size while scanner.scan_until(/(\w+) /)
    count
  end
end

operation("StringIO#write", small: 2) { |size| -> { StringIO.new.tap { |io| size.times { io.write("some text ") } }.string } }
operation("StringIO#puts", small: 2) { |size| -> { StringIO.new.tap { |io| size.times { |i| (io << "line ").puts(i) } }.string } }
operation("StringIO#each_line", small: 2) { |size| prose(size).then { |text| -> { StringIO.new(text).each_line.sum(&:size) } } }

operation("StringIO#gets", small: 2) do |size|
  text = prose(size)
  lambda do
    io = StringIO.new(text)
    count = 0
    count += 1 while io.gets
    count
  end
end

operation("StringIO#read", small: 2) do |size|
  text = prose(size)
  lambda do
    io = StringIO.new(text)
    count = 0
    count += io.getbyte + io.read(8).to_s.size until io.eof?
    count
  end
end

[Digest::MD5, Digest::SHA1, Digest::SHA256, Digest::SHA512].each do |algorithm|
  operation("#{algorithm}.hexdigest", small: 1) { |size| prose(size).then { |text| -> { algorithm.hexdigest(text) } } }
end

# The compressed bytes differ between implementations of zlib, so only their start is compared.
operation("Zlib.deflate", small: 4) { |size| prose(size).then { |text| -> { Zlib.deflate(text)[0, 2] } } }
operation("Zlib.inflate", small: 4) { |size| Zlib.deflate(prose(size)).then { |bytes| -> { Zlib.inflate(bytes) } } }
operation("Zlib.gunzip", small: 4) { |size| Zlib.gzip(prose(size)).then { |bytes| -> { Zlib.gunzip(bytes) } } }
operation("Zlib.crc32", small: 1) { |size| prose(size).then { |text| -> { Zlib.crc32(text) } } }

operation("Zlib::GzipWriter#write", small: 4) do |size|
  lines = prose(size).lines
  -> { Zlib::GzipWriter.wrap(StringIO.new) { |file| lines.sum { file.write(_1) } } }
end

operation("Zlib::GzipReader#each_line", small: 4) do |size|
  bytes = Zlib.gzip(prose(size))
  -> { Zlib::GzipReader.new(StringIO.new(bytes)).each_line.count }
end

operation("Date.new", small: 1, large: 1000) { |size| -> { Array.new(size) { |i| Date.new(1900 + i, 1 + (i % 12), 28).wday } } }
operation("Date arithmetic", small: 1, large: 1000) { |size| days(size).then { |dates| -> { dates.map { ((_1 >> 1) + 3 - _1).to_i + (_1 + 40).month } } } }
operation("Date#to_s", small: 1, large: 1000) { |size| days(size).then { |dates| -> { dates.map(&:to_s) } } }
operation("Date#strftime", small: 1, large: 1000) { |size| days(size).then { |dates| -> { dates.map { _1.strftime("%a %d %b %Y") } } } }
operation("Date sort", small: 4, large: 1000) { |size| days(size).shuffle(random: Random.new(1)).then { |dates| -> { dates.sort.last.jd } } }
operation("Date.parse", small: 1, large: 1000) { |size| days(size).map(&:to_s).then { |texts| -> { texts.map { Date.parse(_1).jd } } } }
operation("Date.iso8601", small: 1, large: 1000) { |size| days(size).map(&:to_s).then { |texts| -> { texts.map { Date.iso8601(_1).jd } } } }

operation("Date.strptime", small: 1, large: 1000) do |size|
  texts = days(size).map { _1.strftime("%d/%m/%Y") }
  -> { texts.map { Date.strptime(_1, "%d/%m/%Y").jd } }
end

operation("DateTime.parse", small: 1, large: 1000) do |size|
  texts = days(size).map { _1.strftime("%a, %d %b %Y 10:20:30 +0100") }
  -> { texts.map { DateTime.parse(_1).iso8601 } }
end

operation("YAML.load", small: 1, large: 1000) { |size| YAML.dump(records(size)).then { |text| -> { YAML.load(text) } } }
operation("YAML.dump", small: 1, large: 1000) { |size| records(size).then { |data| -> { YAML.dump(data) } } }
