# Plays Connect Four against itself with alpha-beta search.
class Board
  DIRECTIONS = [[1, 0], [0, 1], [1, 1], [1, -1]].freeze
  ORDER = [3, 2, 4, 1, 5, 0, 6].freeze

  def initialize = @columns = Array.new(7) { [] }
  def moves = ORDER.select { |column| @columns[column].size < 6 }
  def drop(column, player) = @columns[column].push(player)
  def at(x, y) = (@columns[x][y] if x.between?(0, 6) && y >= 0)

  def with(column, player)
    drop(column, player)
    yield
  ensure
    @columns[column].pop
  end

  def won?(column)
    row = @columns[column].size - 1
    player = at(column, row)
    DIRECTIONS.any? do |dx, dy|
      [1, -1].sum { |way| (1..3).take_while { |n| at(column + dx * n * way, row + dy * n * way) == player }.size } >= 3
    end
  end

  def score(player) = @columns.each_with_index.sum { |discs, x| (3 - (x - 3).abs) * (2 * discs.count(player) - discs.size) }
end

def search(board, player, depth, alpha = -1000, beta = 1000)
  return [board.score(player), nil] if depth.zero? || board.moves.empty?

  best = nil
  board.moves.each do |column|
    value = board.with(column, player) do
      board.won?(column) ? 500 + depth : -search(board, player == :red ? :gold : :red, depth - 1, -beta, -alpha).first
    end
    alpha, best = value, column if value > alpha
    break if alpha >= beta
  end
  [alpha, best]
end

(10 * (ARGV[0] || 1).to_f).ceil.times do |game|
  board = Board.new
  board.drop(game % 7, :gold)
  played = %i[red gold].cycle.take(41).each_with_object([]) do |player, columns|
    columns << (search(board, player, 6).last || board.moves.first)
    board.drop(columns.last, player)
    break columns if board.won?(columns.last)
  end
  puts played.join
end
