# The id of a dead shape is used again, and no cache takes the new shape for the old one.
# flags: --gc-verify
class Cell
  attr_accessor :value

  def initialize(padding, value)
    padding.each { instance_variable_set(_1, :padding) }
    @value = value
  end

  def read = @value
end

kept = Cell.new(%i[@a @b], :kept)
all_right = 40.times.all? do |round|
  GC.start
  cell = Cell.new(Array.new(round % 4) { "@pad_#{round}_#{_1}" }, round)
  cell.read == round && cell.value == round
end
p all_right  # prints: true
p kept.instance_variables  # prints: [:@a, :@b, :@value]
