# Printing and rounding Floats.
p [0.1, -0.0, 100.0, 1e14, 1e15, 1e15 + 0.5, 1e16, 1e-4, 1e-5, 5e-324, Float::MAX, -1 / 0.0, 0 / 0.0]
[2.5, -2.5, 2.675, 5.015, 9.2925, 291.39999999999998, -147.7, 12_345.678].each do |x|
  p [-1, 0, 2, 3].flat_map { |d| [x.round(d), x.round(d, half: :even), x.round(d, half: :down), x.floor(d), x.ceil(d)] }
end
p 7.5.divmod(-2), -7.5 % 2, 1e20.to_i, 0.75.to_r, 0.3.rationalize, 3.14159.rationalize(0.001), (-8)**0.5
p Math.sqrt(16), Math.cbrt(27), Math.log(8, 2), Math.log2(2**2000), Math.gamma(6), Math.hypot(3, 4), Math.frexp(12)
[-> { (0 / 0.0).round }, -> { Math.sqrt(-1) }, -> { Math.sin("1") }, -> { 1.5.round(half: :odd) }].each do |fault|
  fault.call
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end
