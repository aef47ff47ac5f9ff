# Seeded sequences are those of CRuby.
[0, 42, -7, 2**80].each do |seed|
  random = Random.new(seed)
  p [random.rand, random.rand(6), random.rand(2**40), random.rand(10**30), random.rand(-3..3), random.rand(1.0..2.0),
     random.rand(2.5), random.bytes(5), %w[a b c d].shuffle(random:), random.dup.rand == random.rand]
end
srand 5
p rand(100), rand(1...1), rand, srand(6)
