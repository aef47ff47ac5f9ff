# String, Symbol, encodings and format. Sizes count words.

expressions <<~'RUBY'
  text.upcase
  accented.upcase
  accented.capitalize
  accented.swapcase
  accented.downcase(:fold)
  text.reverse
  "-" * n
  accented[n]
  accented[2..n]
  (0...[n, 1000].min).count { accented[_1] == "é" }
  (0...n).sum { text[_1].ord }
  s = text; s = s[3..] while s && !s.empty?; s
  s = +""; words.each { s << _1 << " " }; s
  s = ""; words.first(1000).each { s += _1 }; s
  text.dup.bytesplice(1, 2, "abc")
  words.map { "#{_1}: #{n}!" }
  text.each_char.count { _1 == "e" }
  text.chars.sort.join
  page.split(", ")
  text.index("zebra")
  text.delete_prefix("t")
  text.delete("^a-z")
  text.squeeze
  text.squeeze(" ")
  accented.tr("éçï", "eci")
  text.ljust(n * 8, ".")
  text.to_sym
  symbols.map(&:to_s)
  text.inspect
  accented.inspect
  copy = text.upcase |> text.casecmp(copy)
  copy = text.upcase |> text.casecmp?(copy)
  copy = accented.upcase |> accented.casecmp?(copy)
  accented.b.force_encoding("UTF-8").valid_encoding?
  binary.dup.force_encoding("UTF-8").size
  accented.scrub
  s = accented.encode("UTF-16LE") |> s.encode("UTF-8")
  s = "漢字 kana " * n |> s.encode("Shift_JIS")
  s = ("漢字 kana " * n).encode("EUC-JP") |> s.encode("UTF-8")
  page.encode(crlf_newline: true)
  page.encode(universal_newline: true)
  text.encode(xml: :text)
  text.sub("o", "0")
  text.gsub("zebra", "wolf")
  accented.gsub(/\P{ASCII}/, "?")
  text.scan(/\b[A-Z]\w*\b/)
  /(?<first>\w+)/ =~ text; first
  text.match?(/(?:\d{1,3}\.){3}\d{1,3}/)
  text.match?(/\b(?:zebra|okapi|lion|tiger|bear|moose|otter|whale)\b/)
  s = "a" * n + "!" |> s.match?(/\A(a+)+\z/)
  s = "a" * n + "!" |> s.match?(/^(a|aa)*$/)
  s = "a" * n + "!" |> s.match?(/^(a*)*$/)
  s = "x" * n |> s.match?(/(x+x+)+y/)
  s = "x=" + "x" * n |> s.match?(/.*.*=.*;/)
  s = "<b>#{text}</b>" |> s[%r{<(\w+)>(.*?)</\1>}m, 2]
  ints.map { format("%05d %x %b", _1, _1, _1) }
  floats.map { format("%.2f", _1) }
  floats.map(&:to_s)
  ints.map { _1.to_s(16) }
  l = floats.map { "#{_1.round(1)}+2i" } |> l.map(&:to_c)
  "0".upto(n.to_s).to_a
  rest = accented; [n, 300].min.times { rest =~ /\A./; rest = $' }; rest.bytesize
RUBY
