# Calls, variables and control flow.

class Shape
  include Comparable
  attr_accessor :size

  @@made = 0
  @count = 0
  class << self
    attr_accessor :count
  end

  def initialize(size) = @size = size
  def <=>(other) = size <=> other.size
  def area(scale = 1, offset: 0) = @size * scale + offset
  def forward(...) = area(...)
  def options(**options) = area(2, **options)
  def splat(*arguments) = area(*arguments)
  def count_class_variable = @@made = (@@made + 1) % 1000
  def memo = @memo ||= @size * 2
  def to_s = "shape #{@size}"
  def hash = @size.hash
  def eql?(other) = @size == other.size
  def each_corner = (yield 1; yield 2; yield 3)
  def with_block(&block) = each_corner(&block)
  def method_missing(name, *arguments) = name == :ghost ? arguments.first : super
  def respond_to_missing?(name, include_private = false) = name == :ghost || super
  def first_large(list) = list.each { |value| return value if value > @size }
  def guarded
    yield
  ensure
    @size += 0
  end
  define_method(:defined_area) { |scale| @size * scale }
end

class Square < Shape
  def area(scale = 1, offset: 0) = super + 1
end

KINDS = Array.new(24) { |index| Class.new(Shape) { define_method(:sides) { index } } }
Pair = Struct.new(:left, :right)
Spot = Data.define(:x, :y)

def shapes(size) = Array.new(size) { |index| Shape.new(index * 7 % 11) }

operation("keyword arguments") { |n| list = shapes(n); -> { list.sum { _1.area(2, offset: 3) } } }
operation("forwarding with ...") { |n| list = shapes(n); -> { list.sum { _1.forward(2, offset: 3) } } }
operation("forwarding with **") { |n| list = shapes(n); -> { list.sum { _1.options(offset: 3) } } }
operation("forwarding with *") { |n| list = shapes(n); -> { list.sum { _1.splat(3) } } }
operation("super") { |n| list = Array.new(n) { Square.new(_1) }; -> { list.sum { _1.area(2) } } }
operation("class variable") { |n| list = shapes(n); -> { list.count(&:count_class_variable) } }
operation("class accessor") { |n| -> { n.times { Shape.count = (Shape.count + 1) % 1000 } } }
operation("global variable") { |n| $counter = 0; -> { n.times { $counter += 1 } } }
operation("memoised reader") { |n| list = shapes(n); -> { list.sum(&:memo) } }
operation("Comparable objects") { |n| list = shapes(n); -> { list.max.size + list.count { _1 > list[0] } } }
operation("objects as keys") { |n| list = shapes(n); -> { list.tally.size } }
operation("interpolating objects") { |n| list = shapes(n); -> { list.sum { "<#{_1}>".size } } }
operation("passing a block on") { |n| list = shapes(n); -> { total = 0; list.each { _1.with_block { |corner| total += corner } }; total } }
operation("method_missing") { |n| list = shapes(n); -> { list.sum { _1.ghost(2) } } }
operation("define_method") { |n| list = shapes(n); -> { list.sum { _1.defined_area(2) } } }
operation("send") { |n| list = shapes(n); names = %i[size memo area]; -> { list.each_with_index.sum { |shape, i| shape.send(names[i % 3]) } } }
operation("respond_to?") { |n| list = shapes(n) + [1, "a"]; -> { list.count { _1.respond_to?(:area) } } }
operation("megamorphic call") { |n| list = Array.new(n) { KINDS[_1 % 24].new(1) }; -> { list.sum(&:sides) } }
operation("many lambdas") { |n| steps = Array.new(12) { |i| eval("->(x) { (x + #{i}) % 1000 }") }; -> { (0...n).inject(0) { |x, i| steps[i % 12].call(x) } } }
operation("closure creation") { |n| -> { Array.new(n) { |i| -> { i } }.sum(&:call) } }
operation("return from a block") { |n| list = shapes(n); values = [1, 5, 20]; -> { list.sum { _1.first_large(values) } } }
operation("break through ensure") { |n| list = shapes(n); -> { list.sum { |shape| shape.guarded { break 1 } } } }
operation("loop and break") { |n| -> { i = 0; loop { break i if (i += 1) == n } } }
operation("catch and throw") { |n| -> { (0...n).sum { |i| catch(:done) { throw :done, i } } } }
operation("raise and rescue") { |n| -> { (0...n).sum { |i| begin; raise ArgumentError, "odd" if i.odd?; 0; rescue ArgumentError; 1; end } } }
operation("case on classes") { |n| list = Array.new(n) { [1, 2.0, "s", :a, nil, [1], Shape.new(1)][_1 % 7] }; -> { list.sum { case _1 when Numeric then 1 when String, Symbol then 2 when Comparable then 3 when Enumerable then 4 else 5 end } } }
operation("case on strings") { |n| list = Array.new(n) { %w[add sub mul nop][_1 % 4].dup }; -> { list.sum { case _1 when "add" then 1 when "sub" then 2 when "mul" then 3 else 0 end } } }
operation("case on ranges") { |n| -> { (0...n).sum { case _1 % 100 when 0..9 then 1 when 10...50 then 2 else 3 end } } }
operation("array patterns") { |n| list = Array.new(n) { [[:add, 1, 2], [:neg, 3], [:lit, 4]][_1 % 3] }; -> { list.sum { |node| case node; in [:add, a, b] then a + b; in [:neg, a] then -a; in [_, a] then a end } } }
operation("hash patterns") { |n| list = Array.new(n) { _1.even? ? { kind: :a, size: _1 } : Spot.new(_1, 2) }; -> { list.sum { |node| case node; in { kind: :a, size: } then size; in Spot(x:, y:) then x + y end } } }
operation("multiple assignment") { |n| list = Array.new(n) { [_1, 2, 3, 4] }; -> { list.sum { |row| a, *rest, b = row; a + b + rest.size } } }
operation("Struct") { |n| -> { (0...n).sum { pair = Pair.new(_1, 1); pair.left += 1; pair == pair.dup ? pair[0] : 0 } } }
operation("Data#with") { |n| -> { (0...n).inject(Spot.new(0, 0)) { |spot, i| spot.with(x: spot.x + i) }.x } }
operation("nil comparison") { |n| list = Array.new(n) { _1 % 3 == 0 ? nil : _1 }; -> { list.count { _1 == nil || _1 != 4 } } }
operation("mixed arithmetic") { |n| list = Array.new(n) { _1.even? ? _1 : _1 / 2.0 }; -> { list.inject(0) { |sum, x| sum + x * 2 - 1 } } }
operation("xorshift64") { |n| -> { x = 88_172_645_463_325_252; n.times { x ^= (x << 13) & 0xffff_ffff_ffff_ffff; x ^= x >> 7; x ^= (x << 17) & 0xffff_ffff_ffff_ffff }; x } }
operation("modular power") { |n| -> { (1..n).inject(1) { |acc, i| acc * (i + 1_000_000_000_000) % 1_000_000_000_039 } } }
operation("instance_variable_get") { |n| list = shapes(n); -> { list.sum { _1.instance_variable_get(:@size) } } }
operation("instance_eval") { |n| list = shapes(n); -> { list.sum { |shape| shape.instance_eval { @size } } } }
operation("defined?") { |n| list = shapes(n); -> { list.count { |shape| defined?(@none) || defined?(Shape) && shape } } }
operation("extend", large: 200) { |n| mixin = Module.new { def extra = 1 }; -> { shapes(n).sum { _1.extend(mixin).extra } } }
operation("eval", large: 200) { |n| -> { (0...n).sum { eval("#{_1} + 1") } } }
operation("class creation", large: 200) { |n| -> { Array.new(n) { Class.new(Shape) { def extra = 1 }.new(1).extra }.sum } }
operation("Fiber switches") { |n| -> { fiber = Fiber.new { n.times { Fiber.yield(_1) } }; (0...n).sum { fiber.resume } } }
