# `pp` lays out nested data as CRuby's does, with or without an installed library.
Pair = Struct.new(:left, :right)
Point = Data.define(:x, :y)

def tree(random, depth)
  return [12_345, "some text", "two\nlines", :name, nil, 1..20].sample(random:) if depth == 0

  children = Array.new(random.rand(2..3)) { tree(random, depth - 1) }
  case random.rand(5)
  when 0 then children
  when 1 then children.zip([:key, "key", :"a b"]).to_h(&:reverse)
  when 2 then Pair.new(*children.first(2))
  when 3 then Point.new(*children.first(2))
  else children.to_set
  end
end

ENV.delete("COLUMNS")
random = Random.new(3)
Integer(ARGV.fetch(0, 8)).times { pp tree(random, 2 + it % 3) }
list = [1]
p pp(list << list).size, pp, pp(1, 2)
