# Parsing, arithmetic, rounding, formats and settings.
require "bigdecimal/util"

def attempt
  p yield
rescue StandardError => e
  p e
end

["1_000.50", " -.5e-2 ", "1.e2", "0e99999999999999999999", "1e99999999999999999999", "1__0", "1e", "", nil, 0.1 + 0.2, 1 / 3r].each { |value| attempt { BigDecimal(value) } }
p ["12.5 kg", "-x", 0.1, 2 / 3r, nil].map(&:to_d), BigDecimal(0.125, 2), BigDecimal("x", exception: false)
%w[7.5 -7.5 0 Infinity NaN].product(%w[-2 3e-30 0 Infinity]) do |a, b|
  attempt { %i[+ - * / <=>].map { |name| a.to_d.send(name, b.to_d) } }
  attempt { [a.to_d % b.to_d, a.to_d.remainder(b.to_d), a.to_d.div(b.to_d)] }
end
%i[up down half_up half_down ceiling floor half_even].each { |mode| p %w[2.5 -2.5 3.5 0.01].map { |text| text.to_d.round(0, mode).to_i } }
price = "-1234567.8905".to_d
p price.round, price.round(3, half: :even), price.floor(-2), price.frac, price.to_r, price.to_f, price.split, price.precision_scale
p price.to_s("3F"), price.abs.to_s("+4E"), price + 1 / 3r, 1.5 * price, Marshal.load(Marshal.dump(price)), { price => 1 }["-1234567.89050".to_d]
p "1e1000000000".to_d.add(1, 5), BigDecimal.save_limit { BigDecimal.limit(3) && price * 3 }
attempt { BigDecimal.save_exception_mode { BigDecimal.mode(BigDecimal::EXCEPTION_ALL, true) && price / 0 } }
attempt { price + nil }
p price * 3

# Exact operations agree with Rational.
random = Random.new(4)
p(Array.new(60) do
  a, b = Array.new(2) { BigDecimal("#{random.rand(1..(10**random.rand(1..45)))}e#{random.rand(-30..30)}") * [1, -1].sample(random:) }
  %i[+ - * % <=>].all? { |name| a.send(name, b).to_r == a.to_r.send(name, b.to_r) } && a.round(7).to_r == a.to_r.round(7)
end.uniq)
