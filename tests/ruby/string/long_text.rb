# The paths that take text many bytes at a time, at every alignment of what stops them.
puts (0..40).sum { |at| ("ab" * 20).insert(at, "cc  ").then { _1.squeeze + _1.squeeze(" ") + _1.delete("c") }.sum }
puts (0..40).sum { |at| ("x" * 40).insert(at, "é\#{\"漢\u200b\u0378").inspect.sum }
p (0..40).map { |at| ("aB" * 20).casecmp(("Ab" * 20).insert(at, "b")) }.tally
p (0..40).all? { |at| [("q" * 40).b].pack("m0").insert(at, "\n*").unpack1("m") == "q" * 40 }

%w[straße ǆa ŉé İstanbul ΐ漢Я ſK].each do |word|
  text = "#{word} #{word}"
  p [text.upcase, text.downcase, text.capitalize, text.swapcase, text.downcase(:fold), text.downcase(:fold).ascii_only?]
end

text = "é" * 300 + "a" * 2000
text.valid_encoding?
p [text.byteslice(1..), text.byteslice(2..), text.byteslice(600..), text.byteslice(0, 599)].map { [_1.valid_encoding?, _1.ascii_only?] }
p "a\xE6\xBC\xA2\xE6\xBCb\xC3\xA9\xA9\xF0".size
p "a<b\r\nc\rd\n\ré".encode(xml: :attr, universal_newline: true), "ab\ncé\n".encode("ISO-8859-1", crlf_newline: true).b
p (0..80).all? { |at| ("ab" * 40).insert(at, "axb").prepend("axb").rindex("axb") == at + 3 }, "ab".rindex("abc"), ("a" * 70).rindex("ab")
