# A large table is copied with its holes and its index, and filters delete from such a copy.
source = (0...100).to_h { ["k#{_1}", _1] }
(0...100).step(7) { source.delete("k#{_1}") }
copy = source.dup
copy["new"] = 1
copy.delete("k1")
p [source.size, source["k1"], source["new"], copy.size, copy["k2"], copy["k7"], copy.first]

few = source.select { |_, value| value > 97 }
none = source.reject { true }
few[:a] = none[:b] = 0
p few, none, source.size
p source.reject { |_, value| value == 3 }.then { [_1.size, _1["k3"], _1["k4"], _1.keys.first(3)] }
p({ a: 1 }.replace(source) == source, { a: 1 }.update(source).size)
