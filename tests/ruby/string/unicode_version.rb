# Letters and cases are those of Unicode 17, whichever version Rust's own tables have.
changed = [*0..0xd7ff, *0xe000..0x1ffff].map { it.chr("UTF-8") }.reject { it.swapcase == it }
p changed.size, changed.sum(&:ord)
p "ɷɼꭋ".upcase, "\u{1df40 1df95}".downcase(:fold).codepoints
p "ɷ\u{a7dd}".match?(/(.)\1/i), "ss".match?(/\u{1df95}/i)
p "a\u{1df40}".succ.codepoints
