# Operations that are one expression each, over inputs that they name. `n` is the size.

Entry = Struct.new(:id, :name, :score)
VOCABULARY = %w[the quick brown fox jumps over lazy dogs 1984 Rome e-mail warehouse invoice total].freeze
ACCENTED = %w[le cœur déçu дом mais l’âme 漢字 naïve Größe].freeze

INPUTS = {
  ints: ->(n, random) { Array.new(n) { random.rand(n * 4) } },
  others: ->(n, random) { Array.new(n) { random.rand(n * 4) } },
  sorted: ->(n, _) { Array.new(n) { _1 * 3 } },
  floats: ->(n, random) { Array.new(n) { random.rand * 1000 } },
  words: ->(n, random) { Array.new(n) { VOCABULARY.sample(random:).dup } },
  names: ->(n, random) { Array.new(n) { "name_#{_1}" }.shuffle(random:) },
  symbols: ->(n, random) { Array.new(n) { :"name_#{_1}" }.shuffle(random:) },
  pairs: ->(n, random) { Array.new(n) { [random.rand(n), _1] } },
  records: ->(n, random) { Array.new(n) { { id: _1, name: VOCABULARY.sample(random:), score: random.rand(1000) / 8.0 } } },
  entries: ->(n, random) { Array.new(n) { Entry.new(_1, VOCABULARY.sample(random:), random.rand(1000)) } },
  by_int: ->(n, _) { (0...n).to_h { [_1 * 3, _1] } },
  by_name: ->(n, _) { (0...n).to_h { ["name_#{_1}", _1] } },
  by_symbol: ->(n, _) { (0...n).to_h { [:"name_#{_1}", _1] } },
  evens: ->(n, _) { (0...n).to_set { _1 * 2 } },
  thirds: ->(n, _) { (0...n).to_set { _1 * 3 } },
  text: ->(n, random) { Array.new(n) { VOCABULARY.sample(random:) }.join(" ") },
  page: ->(n, random) { Array.new(n) { VOCABULARY.sample(random:) }.each_slice(4).map { "#{_1.join(', ')}\n" }.join },
  accented: ->(n, random) { Array.new(n) { ACCENTED.sample(random:) }.join(" ") },
  binary: ->(n, random) { random.bytes(n * 4) },
  big: ->(n, _) { 7**(n * 4) + 1 }
}.freeze

# Defines an operation for each line. What comes before a ` |> ` is run once, untimed.
def expressions(lines, **sizes)
  lines.each_line(chomp: true) do |line|
    setup, _, timed = line.rpartition(" |> ")
    inputs = line.scan(/(?<![.:\w])\w+/).uniq.map(&:to_sym) & INPUTS.keys
    operation(line, **sizes) do |n|
      random = Random.new(n)
      maker = eval("->(#{[:n, *inputs].join(', ')}) { #{setup}; -> { #{timed} } }", binding, __FILE__, __LINE__)
      maker.call(n, *inputs.map { INPUTS[_1].call(n, random) })
    end
  end
end
