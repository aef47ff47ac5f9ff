# Comparable follows `<=>`.
Size = Struct.new(:bytes) do
  include Comparable

  def <=>(other) = (bytes - other.bytes if other.is_a?(Size))
end
small, large = Size.new(1), Size.new(9.5)
p [small < large, small >= large, small == 1, small.between?(small, large), Size.new(20).clamp(..large).bytes]  # prints: [true, false, false, true, 9.5]
p [5.clamp(1, 3), 5.clamp(7..), 0.5.clamp(0, 1), "m".clamp("a", "f")]  # prints: [3, 7, 0.5, "f"]
small < 1  # raises: ArgumentError: comparison of Size with 1 failed
1.clamp(2, 1)  # raises: ArgumentError: min argument must be less than or equal to max argument
1.clamp(1...2)  # raises: ArgumentError: cannot clamp with an exclusive range
