# Lays out a tree of widgets again as a window is resized, with mixins, inheritance and a visitor.
Box = Struct.new(:x, :y, :width, :height, keyword_init: true) do
  def contain?(px, py) = px >= x && py >= y && px < x + width && py < y + height
end

class Widget
  attr_reader :box

  def children = []
  def place(x:, y:, width:) = @box = Box.new(x:, y:, width:, height: arrange(x, y, width))
  def accept(visitor) = visitor.public_send(visit_name, self) && children.each { |child| child.accept(visitor) }
  def hit(x, y) = (children.lazy.filter_map { |child| child.hit(x, y) }.first || self if box.contain?(x, y))
end

module Padded
  def arrange(x, y, width) = super(x + 4, y + 4, [width - 8, 1].max) + 8
end

class Label < Widget
  def initialize(words) = (super(); @words = words)
  def visit_name = :visit_label

  def arrange(_x, _y, width)
    @words.inject([1, 0]) { |(lines, used), word| used + word > width ? [lines + 1, word] : [lines, used + word + 5] }.first * 14
  end
end

class Button < Label
  prepend Padded
end

class Column < Widget
  attr_reader :children

  def initialize(children) = (super(); @children = children)
  def visit_name = :visit_group
  def arrange(x, y, width) = children.inject(0) { |used, child| used + child.place(x:, y: y + used, width:).height }
end

class Row < Column
  prepend Padded

  def arrange(x, y, width)
    share = width / children.size
    children.map.with_index { |child, index| child.place(x: x + index * share, y:, width: share).height }.max
  end
end

class InkCounter
  attr_reader :area

  def initialize = @area = 0
  def visit_label(label) = @area += label.box.width * label.box.height
  def visit_group(group) = group.box.height.positive?
end

random = Random.new(17)
grow = lambda do |depth|
  next [Label, Button].sample(random:).new(Array.new(random.rand(2..12)) { random.rand(10..60) }) if depth.zero?

  (depth.odd? ? Column : Row).new(Array.new(random.rand(2..5)) { grow.call(depth - 1) })
end
page = grow.call(5)
counter = InkCounter.new
hits = Array.new((1100 * (ARGV[0] || 1).to_f).ceil) do |turn|
  page.place(x: 0, y: 0, width: 600 + turn % 900)
  page.accept(counter)
  Array.new(10) { page.hit(random.rand(600), random.rand(page.box.height)).class.name }
end
p counter.area, hits.flatten.tally.sort
