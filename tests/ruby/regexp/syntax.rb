# What each construct of the pattern language matches.
{
  '(a|ab)(c|bcd)(d*)' => "abcd", '(?:(a)|(b))+' => "ab", '(a*)*' => "aaa", '(a*)+?b' => "aab", '(.+?)(\d{2,3})$' => "ab1234",
  '(?>a+)ab|(a*+)b' => "aaab", 'a{2}?b{,2}c{1,2}?' => "aabbcc", '(?:ab){2,40}' => "abababx", '(?<=a|bc)d(?!e)' => "ade bcd",
  '(?<!\w)_([^_]+)_(?!\w)' => "a_b_ _é_", '(?=(\w+))\1:' => "key: 1", 'foo\Kbar' => "foobar", '/\*(?~\*/)\*/' => "/* a */ b */",
  '(<)?\w+(?(1)>|;)' => "<a; b;", '(?<p>\((?:[^()]|\g<p>)*\))' => "x(a(b)c))", '(?<w>a)|(?<w>b)\k<w>' => "bb",
  '\A(?<m>|.|(?<c>.)\g<m>\k<c+0>)\z' => "level", '(?i)(é)\1' => "éÉ", '(?i)straße' => "STRASSE", '(?i)ssk' => "ß\u212a",
  'a(?i)b|c' => "c aC", '(?m:.)(?x: a b # c' "\n)" => "\nab", '\R\R' => "\r\n\u2028", '\X' => "e\u0301x", '\h+\H' => "c0fee!",
  '[a-z&&[^aeiou]]+' => "strength", '[[:upper:][:digit:]]+' => "aÉ1b", '\p{Greek}+\P{L}' => "aλόγος.", '\w+' => "été",
  '(?u)\w+' => "été", '\bé' => "aé é", '(?a)\bé' => "aé é", '^b$' => "a\nb\nc", 'b\Z' => "b\nb\n", '(?:ing|ами)\z' => "домами",
  '\u{61 62}\x63\144\cI' => "abcd\t", '"((?:[^"]|"")*)"' => '"é ""q"" z",', '.*é.' => "éaébéc", '(a|\2b|())*' => "aaabbb",
  '\p{In_Basic_Latin}+' => "éab", '\b[a-z]+ing\b' => "ingot 1sing singing",
}.each { |source, subject| p [source, Regexp.new(source).match(subject)&.then { [it.begin(0), *it] }] }

%w'( ) [a [b-a] * a{2,1} a{100001} (?<1>a) \k<a> \2 (?<a>.)\1 (?<a>\g<a>) (?<=a*) (?z) \p{Nope} \xg \u{110000} \xff [\d-a]'.each do |source|
  Regexp.new(source)
rescue RegexpError => error
  puts error.message
end
