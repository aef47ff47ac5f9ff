# Struct takes positional and keyword arguments, and reports those that do not fit.
def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

Point = Struct.new(:x, :y)
Options = Struct.new(:depth, :next, keyword_init: true)
attempt { [Point.new(1), Point.new(y: 2), Point.new(1, y: 2), Point.new({ x: 1 }), Point[1, 2]] }
attempt { Point.new(1, 2, 3) }
attempt { Point.new(z: 1) }
attempt { [Options, Options.new(next: 1), Options.new({ depth: 1 })] }
attempt { Options.new(1, 2) }

point = Point.new(1, "a")
attempt { [point == Point.new(1, "a"), point == Point.new(2, "a"), point == Point.new(1.0, "a"), point.eql?(Point.new(1.0, "a"))] }
attempt { [point.to_a, point.to_h, point[-1], point["x"], point.each_pair.to_a, point.values_at(0..2), { point => 1 }[point.dup]] }
attempt { point[2] }
attempt { point[:z] }
attempt { point.dup.freeze.x = 2 }
attempt { point.tap { point.y = point } }
attempt { [Point.ancestors.first(3), point.method(:==).owner, point.method(:initialize).arity, point.instance_variables] }

Scaled = Struct.new(:size, :factor) do
  include Comparable
  def initialize(size, factor = 2) = super(size * factor, factor)
  def <=>(other) = size <=> other.size
end
attempt { [Scaled.new(3), Scaled.new(3) == Scaled.new(2, 3)] }
