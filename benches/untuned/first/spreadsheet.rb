# Recalculates a spreadsheet of formula objects as its inputs change.
module Formula
  %i[+ - * /].each { |operator| define_method(operator) { |other| Binary.new(operator, self, Formula.wrap(other)) } }
  def self.wrap(value) = value.is_a?(Formula) ? value : Constant.new(value)

  class Constant
    include Formula
    def initialize(value) = @value = value
    def evaluate(_) = @value
    def references = []
  end

  class Reference
    include Formula
    def initialize(address) = @address = address
    def evaluate(sheet) = sheet[@address]
    def references = [@address]
  end

  class Binary
    include Formula
    def initialize(operator, *operands) = (@operator, @operands = operator, operands)
    def evaluate(sheet) = @operands.map { _1.evaluate(sheet) }.reduce(@operator)
    def references = @operands.flat_map(&:references)
  end

  class Average
    include Formula
    attr_reader :references

    def initialize(references) = @references = references
    def evaluate(sheet) = references.sum { sheet[_1] } / references.size
  end
end

class Sheet
  attr_reader :evaluations

  def initialize
    @formulas, @values, @evaluations = {}, {}, 0
    @dependents = Hash.new { |hash, key| hash[key] = Set.new }
  end

  def [](address)
    @values.fetch(address) do
      @evaluations += 1
      @values[address] = @formulas.fetch(address).evaluate(self)
    end
  end

  def []=(address, formula)
    @formulas[address] = Formula.wrap(formula)
    @formulas[address].references.each { @dependents[_1] << address }
    invalidate(address)
  end

  private

  def invalidate(address)
    @dependents[address].each { invalidate(_1) } if @values.delete(address)
  end
end

rng = Random.new(4)
sheet = Sheet.new
cell = ->(row, column) { :"#{('A'.ord + column).chr}#{row}" }
20.times { sheet[cell[0, _1]] = rng.rand(100.0) }
(1..40).each do |row|
  20.times do |column|
    a, b, c = Array.new(3) { cell[row - 1, (column + rng.rand(-2..2)) % 20] }
    sheet[cell[row, column]] = row % 4 == 0 ? Formula::Average.new([a, b, c]) : (Formula::Reference.new(a) * 3 + Formula::Reference.new(b)) / 4 - 0.5
  end
end
outputs = Array.new(20) { cell[40, _1] }
total = (4200 * Float(ARGV[0] || 1)).ceil.times.sum do
  sheet[cell[0, rng.rand(20)]] = rng.rand(100.0)
  outputs.sum { sheet[_1] }
end
p total.round(4), sheet.evaluations
