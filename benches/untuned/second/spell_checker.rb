# Suggests corrections from a trie, pruning by edit distance, and aligns sequences with a memoised recursion.
class Trie
  attr_accessor :word
  attr_reader :children

  def initialize = @children = {}
  def add(word) = word.each_byte.inject(self) { |node, letter| node.children[letter] ||= Trie.new }.word = word

  def near(letters, most, row = (0..letters.size).to_a, found = [])
    found << [row.last, word] if word && row.last <= most
    children.each do |letter, child|
      following = [row.first + 1]
      letters.each_with_index do |other, i|
        following << [following.last + 1, row[i + 1] + 1, row[i] + (other == letter ? 0 : 1)].min
      end
      child.near(letters, most, following, found) if following.min <= most
    end
    found
  end
end

def common(a, b, i = 0, j = 0, memo = {})
  return 0 if i == a.size || j == b.size

  memo[[i, j]] ||= a[i] == b[j] ? 1 + common(a, b, i + 1, j + 1, memo) : [common(a, b, i + 1, j, memo), common(a, b, i, j + 1, memo)].max
end

scale = (ARGV[0] || 1).to_f
random = Random.new(21)
invent = ->(length) { Array.new(length) { "etaoinshrdlu".getbyte(random.rand(12)) }.pack("C*") }
trie = Trie.new
20_000.times { trie.add(invent.call(random.rand(4..9))) }
suggestions = Array.new((300 * scale).ceil) { trie.near(invent.call(random.rand(5..8)).bytes, 2).min }
p suggestions.compact.map(&:first).tally.sort, suggestions.first(3)
p Array.new((20 * scale).ceil) { common(invent.call(120).bytes, invent.call(120).bytes) }.sum
