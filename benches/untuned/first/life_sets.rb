# Runs Conway's Life on an unbounded board held as a Set of points.
Point = Data.define(:x, :y) do
  def +(other) = Point.new(x + other.x, y + other.y)
end
AROUND = [-1, 0, 1].product([-1, 0, 1]).reject { _1 == [0, 0] }.map { |x, y| Point.new(x:, y:) }

def step(alive)
  counts = Hash.new(0)
  alive.each { |cell| AROUND.each { |offset| counts[cell + offset] += 1 } }
  counts.select { |cell, n| n == 3 || (n == 2 && alive.include?(cell)) }.keys.to_set
end

alive = Set[*[[1, 0], [2, 0], [0, 1], [1, 1], [1, 2]].map { Point.new(*_1) }]
sizes = Array.new((1500 * Float(ARGV[0] || 1)).ceil) { (alive = step(alive)).size }
p sizes.max, sizes.sum, alive.map(&:x).minmax
