# A Hash behaves as a list of pairs under random insertions and deletions.
random = Random.new(3)
table = {}
pairs = []
400.times do |turn|
  number = random.rand(12)
  key = [number, number.to_s, [number, :k], number + 0.5].sample(random:)
  case random.rand(5)
  when 0 then pairs.delete_if { |known, _| known.eql?(key) } && table.delete(key)
  when 1 then pairs.shift && table.shift
  else (pairs.assoc(key) || (pairs << [key]).last)[1] = table[key] = turn
  end
end
p [table.to_a == pairs, table == pairs.to_h, table.size]  # prints: [true, true, 25]
