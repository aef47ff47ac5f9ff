# Whichever Ruby supplies `pp`, Hash, Set and Data have today's forms.
pp({ a: 1, "b c": 2, "d" => { 3 => nil } })  # prints: {a: 1, "b c": 2, "d" => {3 => nil}}
p Set["a" * 50, "b" * 50].pretty_inspect.squeeze("ab")  # prints: "Set[\"a\",\n \"b\"]\n"
p Data.define(:x, :y).new("a" * 50, "b" * 50).pretty_inspect.squeeze("ab")  # prints: "#<data\n x=\"a\",\n y=\"b\">\n"
