# Deals poker hands and tallies who wins with what.
class Card
  include Comparable
  attr_reader :rank, :suit

  def initialize(rank, suit)
    @rank = rank
    @suit = suit
    freeze
  end

  def <=>(other) = rank <=> other.rank
end

class Hand
  include Comparable
  KINDS = %i[high pair two_pair trips straight flush full_house quads straight_flush].freeze

  def initialize(cards) = @cards = cards.sort.reverse
  def <=>(other) = score <=> other.score
  def score = @score ||= [KINDS.index(kind), *groups.map(&:last)]

  def kind
    case groups.map(&:first)
    in [4, *] then :quads
    in [3, 2] then :full_house
    in [3, *] then :trips
    in [2, 2, _] then :two_pair
    in [2, *] then :pair
    else straight? ? (flush? ? :straight_flush : :straight) : (flush? ? :flush : :high)
    end
  end

  private

  def groups = @groups ||= @cards.group_by(&:rank).map { |rank, cards| [cards.size, rank] }.sort.reverse
  def flush? = @cards.all? { _1.suit == @cards.first.suit }
  def straight? = @cards.each_cons(2).all? { |a, b| a.rank == b.rank + 1 }
end

deck = (2..14).flat_map { |rank| %i[clubs diamonds hearts spades].map { Card.new(rank, _1) } }
rng = Random.new(52)
wins = Hash.new(0)
(45_000 * Float(ARGV[0] || 1)).ceil.times do
  wins[deck.shuffle(random: rng).first(30).each_slice(5).map { Hand.new(_1) }.max.kind] += 1
end
Hand::KINDS.each { puts "#{_1}: #{wins[_1]}" }
