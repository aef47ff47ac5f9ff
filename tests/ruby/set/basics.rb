# Set's operators and order.
set = Set[1, 2, 3]
p [set | [4], set & [3, 1], set - [1], set ^ [3, 4], set.add?(1), set.dup.delete?(1), set]  # prints: [Set[1, 2, 3, 4], Set[3, 1], Set[2, 3], Set[1, 2, 4], nil, Set[2, 3], Set[1, 2, 3]]
p [set <= Set[1, 2, 3], set < set, set <=> Set[1], set <=> Set[9], set.disjoint?([4]), set == Set[3, 2, 1], { set => 1 }[set.dup]]  # prints: [true, false, 1, nil, true, true, 1]
p [set.classify(&:odd?), Set[1, 2, 4].divide { |a, b| (a - b).abs == 1 }, Set[1, Set[2]].flatten, set.map(&:succ), set.join("-")]  # prints: [{true => Set[1, 3], false => Set[2]}, Set[Set[1, 2], Set[4]], Set[1, 2], [2, 3, 4], "1-2-3"]
set <= [1]  # raises: ArgumentError: value must be a set
Set.new(1)  # raises: ArgumentError: value must be enumerable
p((set.each { set << 9 } rescue $!.class))  # prints: RuntimeError
set.freeze << 4  # raises: FrozenError: can't modify frozen Set: Set[1, 2, 3]
class Names < Set
  def add(name) = super(name.to_s)
end
p Names.new([:a, :a])  # prints: #<Names: {"a"}>
