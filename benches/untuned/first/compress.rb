# Compresses bytes with LZW and Huffman codes, and checks the round trip.
module LZW
  def self.encode(bytes)
    table = {}
    codes = []
    last = bytes.drop(1).reduce(bytes.first) do |prefix, byte|
      table.fetch(prefix << 8 | byte) do |key|
        table[key] = table.size + 256 if table.size < 3840
        codes << prefix
        byte
      end
    end
    codes << last
  end

  def self.decode(codes)
    table = (0..255).map { [_1] }
    codes.each_cons(2).with_object(table[codes.first].dup) do |(previous, code), out|
      entry = table[code] || table[previous] + [table[previous].first]
      table << table[previous] + [entry.first] if table.size < 4096
      out.concat(entry)
    end
  end
end

def code_lengths(counts)
  queue = counts.map { |symbol, count| [count, [symbol]] }.sort
  lengths = Hash.new(0)
  while queue.size > 1
    (a, left), (b, right) = queue.shift(2)
    merged = left + right
    merged.each { lengths[_1] += 1 }
    queue.insert(queue.bsearch_index { |count, _| count > a + b } || queue.size, [a + b, merged])
  end
  lengths
end

rng = Random.new(12)
words = Array.new(300) { Array.new(rng.rand(2..8)) { 97 + (rng.rand**2 * 26).to_i } << 32 }
bits = 0
(130 * Float(ARGV[0] || 1)).ceil.times do
  text = Array.new(8000) { words[(rng.rand**3 * 300).to_i] }.flatten
  codes = LZW.encode(text)
  raise "mismatch" unless LZW.decode(codes) == text

  counts = codes.tally
  bits += code_lengths(counts).sum { |symbol, length| counts[symbol] * length }
end
puts bits
