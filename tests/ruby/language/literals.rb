# Literals, and the encodings and identities that they have.
p [0x1f, 0b11, 1_000, -2**70, 1.5e3, 3r / 2, 2.5i, ?a]  # prints: [31, 3, 1000, -1180591620717411303424, 1500.0, (3/2), (0+2.5i), "a"]
p ["a" "b", "#{1}#{nil}#{:c}", :"x#{1}", %w[a b#{1}], %I[a b#{1}]]  # prints: ["ab", "1c", :x1, ["a", "b\#{1}"], [:a, :b1]]
p ["\xff".encoding, "#{}".encoding, :a.encoding, __ENCODING__]  # prints: [#<Encoding:UTF-8>, #<Encoding:UTF-8>, #<Encoding:US-ASCII>, #<Encoding:UTF-8>]
p(<<~TEXT)  # prints: "one\n  2\n"
  one
    #{2}
TEXT
x = 1
p({ x:, "y": 2, **{ z: 3 }, x => [*1..3, *nil] })  # prints: {x: 1, y: 2, z: 3, 1 => [1, 2, 3]}
p [(1..), (..2), (x...3)]  # prints: [1.., ..2, 1...3]
p(Array.new(2) { "same".freeze }.then { |a, b| a.equal?(b) })  # prints: true
p(Array.new(2) { [1, 2] }.then { |a, b| a.equal?(b) })  # prints: false
p(/(?<year>\d+)-(?<month>x)?/ =~ "in 2020-" && [year, month])  # prints: ["2020", nil]
p eval("[#{Array.new(1000, "x").join(",")}]").sum  # prints: 1000
p eval("{#{Array.new(1000) { "#{it} => x" }.join(",")}}").size  # prints: 1000

def syntax_error(source)
  eval(source)
rescue SyntaxError => e
  e.class
end
p ["1 +", "break", "class C; yield; end", "(" * 300].map { syntax_error(it) }  # prints: [SyntaxError, SyntaxError, SyntaxError, SyntaxError]
