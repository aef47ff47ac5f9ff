# Set operations, combinations and sums.
long = (1..40).to_a
p [[1, 1.0, 1, "a", "a"].uniq, [1, 2, 2] & [2, 3], [1, 2] | [2, 3], long - (3..40).to_a, long.intersect?([0, 40])]  # prints: [[1, 1.0, "a"], [2], [1, 2, 3], [1, 2], true]
p [[1, 2, 3].combination(2).to_a, [1, 2, 3].combination(3).to_a, [1, 2, 3].permutation(2).to_a]  # prints: [[[1, 2], [1, 3], [2, 3]], [[1, 2, 3]], [[1, 2], [1, 3], [2, 1], [2, 3], [3, 1], [3, 2]]]
p [[1, 2].repeated_combination(2).to_a, [1, 2].repeated_permutation(2).to_a, [1, 2].product([3], [4, 5])]  # prints: [[[1, 1], [1, 2], [2, 2]], [[1, 1], [1, 2], [2, 1], [2, 2]], [[1, 3, 4], [1, 3, 5], [2, 3, 4], [2, 3, 5]]]
p [long.combination(20).size, long.permutation.size, [].repeated_permutation(0).to_a]  # prints: [137846528820, 815915283247897734345611269596115894272000000000, [[]]]
p [([0.1] * 10).sum, [0.1, 1r, 2].sum, [2**62 - 1, 2**62 - 1, -3].sum, [[1], [2]].sum([]), [1.0, Float::INFINITY].sum { it }]  # prints: [1.0, 3.1, 9223372036854775803, [1, 2], Infinity]
p [long.shuffle(random: Random.new(1)).first(3), long.sample(4, random: Random.new(2)), long.sample(12, random: Random.new(3))]  # prints: [[3, 32, 4], [16, 9, 25, 21], [25, 5, 11, 4, 26, 1, 17, 18, 30, 33, 7, 12]]
p [long.bsearch { it >= 7 }, long.bsearch_index { 9 <=> it }, long.rfind(&:odd?), long.index(33), long.rindex { it < 3 }]  # prints: [7, 8, 39, 32, 1]
