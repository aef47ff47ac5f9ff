# Clusters points with k-means, written with zip, map and sum.
def distance(a, b) = a.zip(b).sum { |x, y| (x - y)**2 }
def centroid(points) = points.transpose.map { |column| column.sum / column.size }

rng = Random.new(3)
sources = Array.new(8) { Array.new(5) { rng.rand(-10.0..10.0) } }
points = Array.new((9000 * Float(ARGV[0] || 1)).ceil) { sources.sample(random: rng).map { |c| c + rng.rand(-6.0..6.0) } }
centres = points.first(8)
clusters = nil
30.times do
  clusters = points.group_by { |point| centres.each_index.min_by { |i| distance(point, centres[i]) } }
  centres = clusters.sort.map { |_, members| centroid(members) }
end
p clusters.values.map(&:size).sort
puts clusters.sum { |i, members| members.sum { distance(_1, centres[i]) } }.round(2)
