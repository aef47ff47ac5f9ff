# Whichever Ruby supplies `pp`, a Hash has today's form.
pp({ a: 1, "b c": 2, "d" => { 3 => nil } })  # prints: {a: 1, "b c": 2, "d" => {3 => nil}}
