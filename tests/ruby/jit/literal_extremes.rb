# `[a, b].max` keeps the first of equal Floats, and refuses a NaN.
def bounds(first, second) = [[first, second].min, [first, second].max]

300.times { bounds(1.5, 0.5) }
p bounds(1.5, 0.5) # prints: [0.5, 1.5]
p bounds(-0.0, 0.0) # prints: [-0.0, -0.0]
bounds(1.0, Float::NAN) # raises: ArgumentError: comparison of Float with 1.0 failed
