# Symbols are quoted only where the syntax needs it.
p ["a", "a?", "A=", "a?=", "@a", "@@a", "@1", "$1", "$-w", "$", "[]=", "<=>", "=", "&&", "é", "a b", "9a", ""].map(&:to_sym)
p :a <=> :b, :a <=> "a", :az.succ, :héllo.size, :héllo[1..2], :a.name.equal?(:a.name), :ab.start_with?("a"), :ab =~ /b/
