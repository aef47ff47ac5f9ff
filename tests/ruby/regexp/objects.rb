# Regexp and MatchData as objects, and the variables that a match sets.
p [/a\/b/mix, /(?i:a)/.to_s, /(?i:a)(b)/.to_s, /#{/a/i}b/, Regexp.new("/\n", "m").source, /a/n.options, /é/.options]
p [Regexp.union("a.b", /c/i), Regexp.union, Regexp.escape("1 + [2]\n"), /a/ == Regexp.new("a"), { /a/ => 1 }[/a/], /a/.frozen?]
p [/a/.encoding, /é/.encoding, /\xff/n.encoding, Regexp.new('\u00e9'.b).encoding, /a/e.encoding]
found = /(?<year>\d+)-(?<month>\d+)(?<day>-\d+)?/.match("né 1995-12!")
p found, [found[:year], found[-2], found[1, 2], found[9], found.values_at(0, :day), found.pre_match, found.post_match]
p [found.offset(:month), found.byteoffset(:month), found.offset(3), found.named_captures, found.deconstruct_keys([:year])]
p [$~ == found, $1, $&, $`, $', $+, Regexp.last_match(:month), found.dup.regexp.names]
p ["x".match?(/y/), $1, "x" =~ /y/, $~, /b/ === :abc, /b/ === 1, /./.match("aé", -1)]
subject = +"abc"
subject =~ /b/
subject.replace("zzz")
p [$~.string, $', (/(?<word>\w+)/ =~ " hi") && word]
[-> { found[:hour] }, -> { found.begin(4) }, -> { "\xff" =~ /a/ }, -> { "é".b =~ /é/ }, -> { $~ = 1 }].each do |attempt|
  attempt.call
rescue => error
  p error
end
