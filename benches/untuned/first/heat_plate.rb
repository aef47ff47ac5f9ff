# Relaxes a heated plate with Gauss-Seidel sweeps over a grid class, then traces isotherms.
class Grid
  include Enumerable
  attr_reader :width, :height

  def initialize(width, height, fill = 0.0)
    @width, @height = width, height
    @cells = Array.new(width * height) { |i| block_given? ? yield(i % width, i / width) : fill }
  end

  def [](x, y) = @cells[y * @width + x]

  def []=(x, y, value)
    @cells[y * @width + x] = value
  end

  def each(&) = @cells.each(&)

  def each_interior
    1.upto(height - 2) { |y| 1.upto(width - 2) { |x| yield x, y } }
  end
end

scale = Float(ARGV[0] || 1)
plate = Grid.new(90, 70) { |x, y| y.zero? ? 100.0 * Math.sin(Math::PI * x / 89) : 0.0 }
omega = 1.6
residual = nil
(2600 * scale).ceil.times do
  residual = 0
  plate.each_interior do |x, y|
    change = (plate[x - 1, y] + plate[x + 1, y] + plate[x, y - 1] + plate[x, y + 1]) / 4 - plate[x, y]
    plate[x, y] += omega * change
    residual = [residual, change.abs].max
  end
end
puts residual < 1e-6
puts plate.group_by { |t| (t / 20).floor }.transform_values(&:size).sort.inspect
puts plate.sum.round(3)
