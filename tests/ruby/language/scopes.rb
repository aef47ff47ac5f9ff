# eval, Binding, class variables and refinements see the scope that they were written in.
def captured(value) = binding
scope = captured(1) { :block }
scope.eval("extra = value + 1")
scope.local_variable_set(:value, 5)
p scope.eval("[value, extra, yield]")  # prints: [5, 2, :block]
p scope.local_variables.sort  # prints: [:extra, :value]
p [scope.dup.local_variable_defined?(:extra), scope.receiver]  # prints: [true, main]

outer = 1
[2].each { |inner| eval("outer += inner; fresh = 0") }
p [outer, binding.local_variable_defined?(:fresh)]  # prints: [3, false]
p eval("[__FILE__, __LINE__]", nil, "named.rb", 7)  # prints: ["named.rb", 7]
p proc {}.binding.local_variable_get(:outer)  # prints: 3

class Counter
  @@count = 0
  def self.count = @@count
end

class Tally < Counter
  @@count += 2
end
p Counter.count  # prints: 2

module Shouting
  refine String do
    def to_s = "#{super.upcase}!"
    def twice = self * 2
  end

  refine Integer do
    def +(_other) = :refined
  end
end

def unrefined = ["a".to_s, 1 + 1, "a".respond_to?(:twice)]
using Shouting
p ["a".to_s, 1 + 1, %w[a b].map(&:twice), "a".send(:twice)]  # prints: ["A!", :refined, ["aa", "bb"], "aa"]
p unrefined  # prints: ["a", 2, false]
