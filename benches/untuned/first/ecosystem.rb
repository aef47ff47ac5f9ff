# Simulates grazers and hunters on a wrapped field.
class Animal
  attr_reader :x, :y, :energy

  def initialize(world, x:, y:, energy: self.class::BIRTH_ENERGY)
    @world, @x, @y, @energy = world, x, y, energy
  end

  def alive? = energy.positive?
  def die! = @energy = 0

  def act
    dx, dy = World::STEPS[@world.roll(4)]
    @world.move(self) { @x, @y = (x + dx) % World::SIZE, (y + dy) % World::SIZE }
    @energy -= 1
    feed
    breed if energy > self.class::BIRTH_ENERGY * 2
  end

  private

  def breed
    @energy /= 2
    @world << self.class.new(@world, x:, y:)
  end
end

class Rabbit < Animal
  BIRTH_ENERGY = 6
  private def feed = @energy += @world.graze(x, y)
end

class Fox < Animal
  BIRTH_ENERGY = 30

  private def feed
    prey = @world.at(x, y).find { |other| other.is_a?(Rabbit) && other.alive? } or return
    prey.die!
    @energy += 7
  end
end

class World
  SIZE = 60
  STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]].freeze
  attr_reader :animals

  def initialize(rng)
    @rng, @animals, @time = rng, [], 0
    @places = Array.new(SIZE) { Array.new(SIZE) { [] } }
    @grazed = Array.new(SIZE) { [-99] * SIZE }
  end

  def roll(sides) = @rng.rand(sides)
  def at(x, y) = @places[y][x]
  def <<(animal) = tap { @animals << animal and at(animal.x, animal.y) << animal }
  def graze(x, y) = @time - @grazed[y][x] < 9 ? 0 : (@grazed[y][x] = @time; 4)

  def move(animal)
    at(animal.x, animal.y).delete(animal)
    yield
    at(animal.x, animal.y) << animal
  end

  def tick
    @time += 1
    @animals.dup.each { _1.act if _1.alive? }
    @animals, dead = @animals.partition(&:alive?)
    dead.each { at(_1.x, _1.y).delete(_1) }
  end
end

world = World.new(Random.new(6))
{ Rabbit => 700, Fox => 60 }.each { |kind, count| count.times { world << kind.new(world, x: world.roll(60), y: world.roll(60)) } }
history = Array.new((4500 * Float(ARGV[0] || 1)).ceil) { world.tick; world.animals.map(&:class).tally }
p history.last.transform_keys(&:name).sort, history.sum { _1.values.sum }
