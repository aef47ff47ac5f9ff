# The String methods that take a pattern, as a String and as a Regexp.
text = "añb, c,,d, "
[",", ", ", " ", "", /,\s*/, /(,)|(x)/, //, /\b/, /,*/].each { |by| p [0, 2, -1].map { text.split(by, it) } }
["ñ", ",", "", /\w/, /,*/, /z/].each do |pattern|
  p [text.index(pattern), text.index(pattern, -4), text.rindex(pattern), text.byteindex(pattern, 1), text.byterindex(pattern, 4)]
  p [text.partition(pattern), text.rpartition(pattern), text.start_with?(pattern), text.scan(pattern), $~&.offset(0)]
  p [text.sub(pattern, '<\0>'), text.gsub(pattern, "-"), text.gsub(pattern) { $~.begin(0) }, text.gsub(pattern, "," => 1)]
end
p "ab".gsub(/(a)(x)?/, %q([\+|\&|\2|\9|\\\\|\z|\`|\\'])), "ab".sub(/(?<n>a)/, '\k<n>\1\k<n>')
p ["a1b2".scan(/(\w)(\d)/), "ab".gsub(/./).map { $& * 2 }, (+"ab").sub!(/z/, ""), (+"ab").gsub!(/./, "é").size, "abc"[/(?<x>b)c/, :x]]
p ["ab".gsub("a", "\xff".b).encoding, :abc.start_with?(/a/), :abc =~ /c/]
changing = +"aa"
[-> { changing.gsub(/a/) { changing << "x" } }, -> { "a".sub(1, "") }, -> { "é".byteindex("a", 1) }, -> { "a".freeze.gsub!(/z/, "") }].each do |attempt|
  attempt.call
rescue => error
  p error
end
