# Counting loops and arithmetic sequences.
p [(1..10).step(4).to_a, (1.0...2).step(0.25).to_a, (5..1).step(-2).to_a, ("a".."e").step(2).to_a, ("a".."aaa").step("a").to_a]  # prints: [[1, 5, 9], [1.0, 1.25, 1.5, 1.75], [5, 3, 1], ["a", "c", "e"], ["a", "aa", "aaa"]]
p [1.step(10, 4).to_a, 1.step(by: -1, to: -1).to_a, 1.0.step(2, 0.5).size, 1r.step(2, 1/2r).to_a, 1.step.first(2)]  # prints: [[1, 5, 9], [1, 0, -1], 3, [(1/1), (3/2), (2/1)], [1, 2]]
p [1.step(10, 3), (1..) % 2, (1..10).step(3).last(2), (1.0...55.6).step(18.2).to_a]  # prints: [(1.step(10, 3)), ((1..).%(2)), [7, 10], [1.0, 19.2, 37.4, 55.599999999999994]]
p [3.times.to_a, 1.upto(2.5).to_a, 3.downto(1).size, (1..3).reverse_each.to_a, (:a..:c).to_a]  # prints: [[0, 1, 2], [1, 2], 3, [3, 2, 1], [:a, :b, :c]]
p (2**62 - 2..2**62).map { it - 2**62 }  # prints: [-2, -1, 0]
1.step(3, 0) { break }  # raises: ArgumentError: step can't be 0
1.upto("a") { break }  # raises: ArgumentError: comparison of Integer with String failed
