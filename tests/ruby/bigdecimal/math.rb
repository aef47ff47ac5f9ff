# BigMath and powers, to the last digit.
require "bigdecimal/math"

%i[sqrt cbrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc gamma lgamma].each do |name|
  p [name, BigMath.send(name, BigDecimal("0.75"), 12)]
end
p BigMath.PI(40), BigMath.E(20), BigMath.sin(BigMath.PI(30), 10), BigMath.erfc(100, 10), BigMath.acosh(3, 10), BigMath.atan2(-1, -2, 10)
p BigDecimal("1.1")**20, BigDecimal(3)**-2, BigDecimal(2)**0.5, BigDecimal(-2).power(101, 5), BigDecimal(2)**(10**30), BigDecimal(2).sqrt(0)
