# A pattern that keeps failing expensively gets an automaton in front of it, which must not lose a match.
[/^(a*)*$/, /\A(a|aa)+\z/, /(a+a+)+\b!/, /(?:a|\p{L})+(?=é)é!/, /(a|a)*(?<!b)c\Z/i].each do |pattern|
  3.times { pattern.match?("#{'a' * 300}1cb") }
  p ["aaa", "a1\naa\n", "aaa !", "b aaa!", "aяé!", "AAC\n", "bc", ""].map { _1 =~ pattern }, "1aa!".index(pattern, 1)
end
