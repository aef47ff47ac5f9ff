# A program's own Enumerable methods reach Array, Hash and Range, which have faster forms of the core ones.
p [[1, 2].inject { |a, b| a + b }, { a: 1 }.map { |key, _| key }, (1..2).group_by(&:odd?)]  # prints: [3, [:a], {true => [1], false => [2]}]
module Enumerable
  alias core_inject inject
  def inject(...) = [:mine, core_inject(...)]
  def map = :mine
end
Range.include(Module.new { def group_by = :mixed_in })
p [[1, 2].inject { |a, b| a + b }, { a: 1 }.map { |key, _| key }, (1..2).group_by(&:odd?), [1].map { it }]  # prints: [[:mine, 3], :mine, :mixed_in, [1]]
