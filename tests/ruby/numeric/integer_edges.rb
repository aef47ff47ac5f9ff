# Arithmetic across the boundaries between fixnums, 128-bit numbers and wider ones.
edges = [0, 1, 2**62, 2**63, 2**64, 2**127, 2**128, 3**200].flat_map { |n| [n - 1, n, -n] }.uniq
%i[+ - * & | ^ <=> gcd].each { |operator| puts edges.product(edges).sum { |a, b| a.send(operator, b) } % 1_000_000_007 }
puts edges.product(edges - [0]).sum { |a, b| a.divmod(b).sum + a.remainder(b) } % 1_000_000_007
p edges.map(&:bit_length), edges.map { |n| n >> 63 & 255 }, edges.map { |n| n[64] }
p 2**-2, 7.pow(10**20, 1_000_000_007), 7.pow(77, -(2**70)), Integer.sqrt(10**40 - 1), 1234.digits, (2**64).digits(2**32)
p 255.to_s(2), (-2**64).to_s(36), 25.round(-1, half: :even), -25.round(-1), 21.ceil(-1), (10**30).fdiv(7), 0b1011_0000[4, 3]
p 2**64 == 2.0**64, 2**64 + 1 > 2.0**64, 1 <=> Float::NAN, 1 <=> "1"
[-> { 1 / 0 }, -> { 1 + nil }, -> { 1 < "2" }, -> { 1.to_s(37) }, -> { 2**(2**64) }, -> { -1.digits }].each do |fault|
  fault.call
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end
