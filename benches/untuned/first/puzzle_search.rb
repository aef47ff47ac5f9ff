# Solves sliding puzzles with iterative-deepening A*.
class Puzzle
  MOVES = (0...16).map { |at| [(at - 4 if at > 3), (at + 4 if at < 12), (at - 1 if at % 4 > 0), (at + 1 if at % 4 < 3)].compact }
  attr_reader :nodes

  def initialize(tiles)
    @tiles = tiles
    @nodes = 0
  end

  def cost(tile, at)
    row, column = at.divmod(4)
    (row - tile / 4).abs + (column - tile % 4).abs
  end

  def solve
    estimate = @tiles.each_with_index.sum { |tile, at| tile.zero? ? 0 : cost(tile, at) }
    (estimate..).step(2).find { |bound| search(@tiles.index(0), nil, 0, estimate, bound) }
  end

  private

  def search(blank, previous, depth, estimate, bound)
    @nodes += 1
    return true if estimate.zero?
    return false if depth + estimate > bound

    MOVES[blank].each do |to|
      next if to == previous

      tile = @tiles[to]
      @tiles[blank], @tiles[to] = tile, 0
      return true if search(to, blank, depth + 1, estimate - cost(tile, to) + cost(tile, blank), bound)

      @tiles[blank], @tiles[to] = 0, tile
    end
    false
  end
end

rng = Random.new(15)
results = Array.new((75 * Float(ARGV[0] || 1)).ceil) do
  tiles = (0...16).to_a
  blank = 0
  110.times do
    to = Puzzle::MOVES[blank].sample(random: rng)
    tiles[blank], tiles[to], blank = tiles[to], 0, to
  end
  puzzle = Puzzle.new(tiles)
  [puzzle.solve, puzzle.nodes]
end
p results.transpose.map(&:sum)
