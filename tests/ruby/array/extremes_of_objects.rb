# The best few are kept in batches, and objects are compared from Ruby.
Rank = Struct.new(:value) do
  include Comparable
  def <=>(other) = Rank === other ? value <=> other.value : nil
end
ranks = Array.new(200) { Rank.new(_1 * 37 % 101) }
p [ranks.min(3), ranks.max(4), ranks.min(0), ranks.minmax, [ranks.max, ranks.min]].map { _1.map(&:value) }
p ranks.max(500).size, ranks.min_by(2) { _1 }.map(&:value), (1..99).to_a.max(3) { |a, b| b <=> a }
p((ranks + [1]).max) rescue p $!.message
p [1, 2].sum(0.5), [2**60, 1, 0.5, 3].sum, [1, 2].sum(1r / 2), [0.1, 1, 0.2].sum, [1, 2r].sum(0.0)
p [1, 2.0, "a"].union([2, 2.0], ["a"] * 20), [3, 3] | [1]

def rest(first, *others, last) = [first, others, last]
def tail(first = 0, *others) = [first, others]
p rest(*1..5), rest(1, 2, a: 3), tail(1, 2, a: 3), tail(1, a: 2), tail(a: 1), proc { |_, _, *others| others }.call(1)
