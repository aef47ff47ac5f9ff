# Successors carry like an odometer.
p ["az", "Zz", "zZ9", "1.9.9", "a-9", "-9", "1.z", "", "~", "ÿ", "\xFF".b].map(&:succ)
p "a".upto("e").to_a, "08".upto("11").to_a, "9".upto("11", true).to_a, "Az".upto("Bc").to_a, "b".upto("a").to_a
