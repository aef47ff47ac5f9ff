# Structs are equal as keys exactly when their members are, however deep, and whichever way the Hash looks them up.
Pair = Struct.new(:left, :right)
Node = Data.define(:left, :right)
Custom = Struct.new(:left, :right) { def hash = super ^ 1 }

def tree(random, depth)
  return [1, 1.0, "a", :a, nil, 2**70].sample(random:).dup if depth == 0 || random.rand(4) == 0

  children = Array.new(2) { tree(random, depth - 1) }
  [Pair, Node, Custom, nil].sample(random:)&.new(*children) || children
end

trees, twins = Array.new(2) { Random.new(7).then { |random| Array.new(60) { tree(random, it % 7) } } }
texts = trees.to_h { [it, it.inspect] }
p twins.all? { texts[it] == it.inspect }                    # prints: true
p texts.size == trees.map(&:inspect).uniq.size              # prints: true
p trees.zip(twins).all? { |a, b| a.hash == b.hash && a == b } # prints: true
