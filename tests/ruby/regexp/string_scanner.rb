# StringScanner moves through a String, and by default sees nothing behind its position.
require "strscan"
scanner = StringScanner.new("née = -0x1f; end")
p [scanner.scan(/(?<first>.)\p{L}+/), scanner[:first], scanner.pos, scanner.charpos, scanner.check(/(?<=e) /), scanner.skip(" = ")]
p [scanner.scan_integer(base: 16), scanner.exist?(/n/), scanner.scan_until(/(e)(x)?/), scanner.captures, scanner.pre_match, scanner]
p [scanner.unscan.rest, scanner.getch, scanner.scan_byte, scanner.peek(9), scanner.terminate.eos?, scanner.scan(/./)]
fixed = StringScanner.new("ab", fixed_anchor: true)
p [fixed.getch, fixed.check(/\Ab/), fixed.scan(/(?<=a)b/)]
