# What a Range answers from its ends.
p [(1...5).size, (1..).size, ("a".."z").size, (1..3.5).size, (1..2**64).sum, (1...1).max, (..3).max(2), (1..9).last(2)]  # prints: [4, Infinity, nil, 3, 170141183460469231740910675752738881536, nil, [3, 2], [8, 9]]
p [(1..5).cover?(2...6), (1...5).cover?(1..5), ("a".."z").include?("cc"), ("a".."z") === "cc", (1..2).include?(1.5)]  # prints: [true, false, false, true, true]
p [(1..3).overlap?(3..), (1...3).overlap?(3..), (nil..nil).inspect, (1..).inspect, ("a"..."b").to_s, (1..2) == (1.0..2)]  # prints: [true, false, "nil..nil", "1..", "a...b", true]
p [(1..).bsearch { it * it >= 200 }, (0.0..9).bsearch { it >= 1.5 }, (..9).bsearch { -5 <=> it }]  # prints: [15, 1.5, -5]
(1.0..2).each { it }  # raises: TypeError: can't iterate from Float
(1..).to_a  # raises: RangeError: cannot convert endless range to an array
Range.new(1, "a")  # raises: ArgumentError: bad value for range
