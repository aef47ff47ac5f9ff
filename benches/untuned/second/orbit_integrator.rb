# Integrates a double pendulum and a comet with Runge-Kutta steps over plain Arrays and lambdas.
def runge_kutta(state, step, derivative)
  advance = ->(slope, by) { state.zip(slope).map { |value, rate| value + rate * by } }
  a = derivative.call(state)
  b = derivative.call(advance.call(a, step / 2))
  c = derivative.call(advance.call(b, step / 2))
  d = derivative.call(advance.call(c, step))
  state.each_index.map { |i| state[i] + step / 6 * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) }
end

PENDULUM = lambda do |(first, second, spin1, spin2)|
  gap = first - second
  lower = 3 - Math.cos(2 * gap)
  pull1 = -29.4 * Math.sin(first) - 9.8 * Math.sin(first - 2 * second) - 2 * Math.sin(gap) * (spin2**2 + spin1**2 * Math.cos(gap))
  pull2 = 2 * Math.sin(gap) * (2 * spin1**2 + 19.6 * Math.cos(first) + spin2**2 * Math.cos(gap))
  [spin1, spin2, pull1 / lower, pull2 / lower]
end

COMET = lambda do |(x, y, vx, vy)|
  cube = Math.hypot(x, y)**3
  [vx, vy, -x / cube, -y / cube]
end

steps = (250_000 * (ARGV[0] || 1).to_f).to_i
{ pendulum: [PENDULUM, [0.3, -0.2, 0.0, 0.0]], comet: [COMET, [1.0, 0.0, 0.0, 1.2]] }.each do |name, (law, state)|
  crossings = 0
  steps.times do
    after = runge_kutta(state, 0.001, law)
    crossings += 1 if after[1].positive? != state[1].positive?
    state = after
  end
  puts "#{name}: #{crossings} crossings, ends at #{state.map { |value| value.round(4) }}"
end
