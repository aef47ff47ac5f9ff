# Keeps 20 million objects alive while it allocates.
class Item
  attr_reader :number

  def initialize(number, owner)
    @number = number
    @owner = owner
  end
end

kept = Array.new(20_000_000) { Item.new(_1, nil) }
sum = 0
30_000_000.times { |index| sum += "k#{index}".size + [index, kept[index % kept.size]].size }
p sum, kept.sum(&:number)
