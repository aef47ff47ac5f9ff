# Simulates a ripple adder gate by gate, with wires that notify observers through an agenda.
class Agenda
  attr_reader :now, :steps

  def initialize
    @now = @steps = 0
    @slots = Hash.new { |slots, time| slots[time] = [] }
  end

  def after(delay, &action) = @slots[now + delay] << action

  def settle
    until @slots.empty?
      @now = @slots.keys.min
      @slots.delete(@now).each do |action|
        @steps += 1
        action.call
      end
    end
  end
end

class Wire
  attr_reader :high

  def initialize
    @high = false
    @observers = []
  end

  def observe(&observer) = @observers << observer

  def high=(level)
    return if level == @high

    @high = level
    @observers.each(&:call)
  end
end

class Circuit
  def initialize(agenda) = @agenda = agenda

  { both: [:&, 3], either: [:|, 4], differ: [:^, 5] }.each do |name, (operator, delay)|
    define_method(name) do |*inputs|
      Wire.new.tap do |output|
        inputs.each { |input| input.observe { @agenda.after(delay) { output.high = inputs.map(&:high).reduce(operator) } } }
      end
    end
  end

  def adder(left, right)
    carry = Wire.new
    left.zip(right).map do |a, b|
      half = differ(a, b)
      differ(half, carry).tap { carry = either(both(a, b), both(half, carry)) }
    end << carry
  end
end

agenda = Agenda.new
left, right = Array.new(2) { Array.new(32) { Wire.new } }
sum = Circuit.new(agenda).adder(left, right)
random = Random.new(2)
correct = (15_000 * (ARGV[0] || 1).to_f).ceil.times.count do
  terms = [left, right].map { |bus| random.rand(2**32).tap { |term| bus.each_with_index { |wire, bit| wire.high = term[bit] == 1 } } }
  agenda.settle
  sum.each_with_index.sum { |wire, bit| wire.high ? 1 << bit : 0 } == terms.sum
end
p correct, agenda.steps, agenda.now
