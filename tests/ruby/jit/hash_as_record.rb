# Compiled code that expects a key at one position still finds it elsewhere, or finds that it has gone.
def bump(row) = row[:count] += 1
def name(row) = row[:name]
def tally(counts, key) = counts[key] += 1
def warm = 3000.times { yield({ name: "a", count: 1 }) }

warm { |row| bump(row) && name(row) }
p bump({ count: 5, name: "b" }), name({ count: 5 }), name({}), name(Hash.new(:none))
# prints: 6
# prints: nil
# prints: nil
# prints: :none
p name({ name: "c", count: 1 }.tap { |row| row.delete(:name) }) # prints: nil
bump({ name: "d", count: 1 }.freeze) # raises: FrozenError: can't modify frozen Hash: {name: "d", count: 1}

counts = Hash.new(0)
3000.times { |number| tally(counts, %w[a b c][number % 3].dup) }
p counts # prints: {"a" => 1000, "b" => 1000, "c" => 1000}
by_identity = Hash.new(0).compare_by_identity
key = +"a"
[key, key, +"a"].each { |each_key| tally(by_identity, each_key) }
p by_identity.values # prints: [2, 1]
