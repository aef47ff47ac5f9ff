# A class gets its quicker methods after some instances. They answer as the general ones did.
module Loud
  def ==(other) = super ? :same : false
end
Pair = Struct.new(:a, :b) { include Loud }
Named = Struct.new(:a, :b, keyword_init: true)
Spot = Data.define(:x, :y)
Sized = Data.define(:value, :unit) { def initialize(value:, unit: :m) = super }
class Deep < Spot
  def self.new(*) = super.tap { $made += 1 }
end
$made = 0

answers = Array.new(20) do
  failures = [-> { Pair.new(1, 2, 3) }, -> { Named.new(c: 1) }, -> { Spot.new(1) }, -> { Spot.new(x: 1, y: 2, z: 3) }]
  [Pair.new(1) == Pair.new(a: 1), Pair[1, 2].to_a, Named.new(b: 2).deconstruct, Spot[1, 2].with(y: 3), Sized.new(2),
   Deep.new(1, 2), Spot.new(y: 1, x: 2).frozen?, failures.map { _1.call rescue $!.message }]
end
p answers.uniq(&:inspect), $made
