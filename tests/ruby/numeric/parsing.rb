# Lenient and strict readings of text as numbers.
["12", " -1_000\n", "1__0", "0x1f", "0b12", "017", "1e3", ".5", "2.5kg", "1/3", "1+2i", "", "9" * 30].each do |text|
  p [text.to_i, text.to_i(0), text.hex, text.oct, text.to_f, text.to_r, text.to_c]
  p [Integer(text, exception: false), Float(text, exception: false), Rational(text, exception: false),
     Complex(text, exception: false)]
end
p Integer("z", 36), Integer(3.9), Float("0x1.8p1")
[-> { Integer("1.5") }, -> { Integer(nil) }, -> { Float("") }, -> { Integer(1, 2) }].each do |fault|
  fault.call
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end
