# Prices Asian and barrier options by Monte Carlo, with running statistics.
class Gaussian
  def initialize(seed)
    @state = seed
    @spare = nil
  end

  def uniform
    @state = (@state * 6_364_136_223_846_793_005 + 1_442_695_040_888_963_407) & 0xffff_ffff_ffff_ffff
    ((@state >> 11) + 0.5) / 9_007_199_254_740_992.0
  end

  def next
    if @spare
      value, @spare = @spare, nil
      return value
    end
    radius = Math.sqrt(-2 * Math.log(uniform))
    angle = 2 * Math::PI * uniform
    @spare = radius * Math.sin(angle)
    radius * Math.cos(angle)
  end
end

Stats = Struct.new(:count, :mean, :m2) do
  def <<(x)
    self.count += 1
    delta = x - mean
    self.mean += delta / count
    self.m2 += delta * (x - mean)
    self
  end

  def error = Math.sqrt(m2 / (count - 1) / count)
end

PAYOFFS = {
  asian: ->(path, strike) { [path.sum / path.size - strike, 0].max },
  barrier: ->(path, strike) { path.any? { _1 > 130 } ? 0 : [path.last - strike, 0].max },
  lookback: ->(path, _) { path.last - path.min }
}.freeze

noise = Gaussian.new(42)
stats = PAYOFFS.transform_values { Stats.new(0, 0.0, 0.0) }
(70_000 * Float(ARGV[0] || 1)).ceil.times do
  price = 100.0
  path = Array.new(52) { price *= Math.exp((0.03 - 0.02) / 52 + 0.2 * Math.sqrt(1.0 / 52) * noise.next) }
  PAYOFFS.each { |name, payoff| stats[name] << payoff.(path, 100) * Math.exp(-0.03) }
end
stats.each { |name, s| puts format("%-9s %.4f +- %.4f", name, s.mean, s.error) }
