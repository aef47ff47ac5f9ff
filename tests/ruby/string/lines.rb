# Lines, paragraphs and their endings.
text = "one\r\ntwo\n\n\nthree"
p text.lines, text.lines(chomp: true), text.lines(""), text.lines("", chomp: true), text.lines(nil), text.each_line("e").to_a
p ["a\r\n", "a\n\n", "a\r", "a\n\r"].map { |line| [line.chomp, line.chomp(""), line.chop] }
p "a\nb".encode("UTF-16LE").lines.map(&:bytes), "🇫🇷e\u0301".grapheme_clusters.size, "aé".each_codepoint.to_a
