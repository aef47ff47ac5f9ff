# Assigns workers to shifts by maximum flow, and joins sites with a spanning tree.
class Network
  Edge = Struct.new(:to, :room, :back)

  def initialize(size) = @edges = Array.new(size) { [] }

  def connect(from, to, room)
    forward = Edge.new(to, room)
    forward.back = Edge.new(from, 0, forward)
    @edges[from] << forward
    @edges[to] << forward.back
  end

  def maximum_flow(source, sink)
    total = 0
    while layer(source)[sink]
      @next = Array.new(@edges.size, 0)
      while (pushed = push(source, sink, Float::INFINITY)).positive?
        total += pushed
      end
    end
    total
  end

  private

  def layer(source)
    @level = Array.new(@edges.size).tap { |levels| levels[source] = 0 }
    queue = [source]
    while (node = queue.shift)
      @edges[node].each do |edge|
        next if edge.room.zero? || @level[edge.to]

        @level[edge.to] = @level[node] + 1
        queue.push(edge.to)
      end
    end
    @level
  end

  def push(node, sink, most)
    return most if node == sink

    while (edge = @edges[node][@next[node]])
      if edge.room.positive? && @level[edge.to] == @level[node] + 1 && (pushed = push(edge.to, sink, [most, edge.room].min)).positive?
        edge.room -= pushed
        edge.back.room += pushed
        return pushed
      end
      @next[node] += 1
    end
    0
  end
end

random = Random.new(5)
(30 * (ARGV[0] || 1).to_f).ceil.times do
  workers = 4000
  network = Network.new(2 * workers + 2)
  (1..workers).each do |worker|
    network.connect(0, worker, random.rand(1..3))
    network.connect(workers + worker, 2 * workers + 1, random.rand(1..3))
    4.times { network.connect(worker, workers + 1 + random.rand(workers), random.rand(1..2)) }
  end
  parents = (0...workers).to_a
  root = ->(site) { parents[site] == site ? site : parents[site] = root[parents[site]] }
  roads = Array.new(workers * 5) { [random.rand(1000), random.rand(workers), random.rand(workers)] }.sort_by(&:first)
  cost = roads.sum { |length, a, b| root[a] == root[b] ? 0 : (parents[root[a]] = root[b]) && length }
  puts "#{network.maximum_flow(0, 2 * workers + 1)} #{cost}"
end
