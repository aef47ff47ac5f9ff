# The rest of BigMath. The hidden methods take a BigDecimal and the digits to work with.

require "bigdecimal"

module BigMath
  # The arithmetic-geometric mean doubles the right digits on each turn.
  def self.__pi(digits)
    digits += 5
    mean, product, total = BigDecimal(1), BigDecimal("0.5").sqrt(digits), BigDecimal("0.25")
    digits.bit_length.times do |turn|
      step = (mean - product).div(2, digits)
      mean, product = mean.sub(step, digits), mean.mult(product, digits).sqrt(digits)
      total = total.sub(step.mult(step, digits) * (1 << turn), digits)
    end
    mean.mult(mean, digits).div(total, digits)
  end

  # For a result whose error is absolute: asks again with as many more digits as it has leading zeros.
  def self.__despite_cancellation(digits)
    extra = 0
    loop do
      result = yield digits + extra
      lost = result.zero? ? digits + extra : -result.exponent
      return result if lost <= extra + __spare / 2

      extra = lost
    end
  end

  # The sine of x plus so many right angles.
  def self.__sin(x, quarters, digits)
    return BigDecimal::NAN if x.infinite?
    return quarters == 0 ? x : BigDecimal(1) if x.zero?

    turns = 0
    if x.abs > 1
      x = __despite_cancellation(digits) do |wanted|
        angle = __pi(wanted + x.exponent) * BigDecimal("0.5")
        turns = x.div(angle, x.exponent + 2).round
        x - angle * turns
      end
    end
    quarters += turns
    square, start = -x.mult(x, digits), 1 - quarters % 2
    sum = __series(start == 1 ? x : BigDecimal(1), digits) do |term, index|
      term.mult(square, digits).div((2 * index + start) * (2 * index + start - 1), digits)
    end
    quarters % 4 < 2 ? sum : -sum
  end

  def self.__hypot(x, y, digits) = x.mult(x, digits).add(y.mult(y, digits), digits).sqrt(digits)

  def self.__atan(x, digits)
    return __pi(digits).div(2 * x.infinite?, digits) if x.infinite?

    halvings = 0
    while x.exponent > -3 && !x.zero?
      x = x.div(__hypot(x, BigDecimal(1), digits).add(1, digits), digits)
      halvings += 1
    end
    __odd_series(x, -1, digits) * (1 << halvings)
  end

  def self.__atan2(y, x, digits)
    x, y = BigDecimal(x.infinite?), BigDecimal(y.infinite?) if x.infinite? && y.infinite?
    angle = y.zero? ? y : __atan(y.div(x.zero? ? x.abs : x, digits), digits)
    x < 0 ? __pi(digits).mult(y.sign <=> 0, digits).add(angle, digits) : angle
  end

  # The cosine of the angle that has this sine.
  def self.__cosine_of(name, x, digits)
    raise Math::DomainError, "Out of domain argument for #{name}" if x.abs > 1

    BigDecimal(1).sub(x, digits).mult(x.add(1, digits), digits).sqrt(digits)
  end

  def self.__log1p(x, digits)
    x.finite? && x.exponent < -1 ? __odd_series(x.div(x.add(2, digits), digits), 1, digits) * 2 : __log(x.add(1, digits), digits)
  end

  def self.__signed_expm1(x, digits) = x.finite? && x.exponent <= 0 ? __expm1(x, digits) : __exp(x, digits).sub(1, digits)

  def self.__erf(x, digits)
    square = x.mult(x, digits)
    sum = __series(x, digits) { |term, index| term.mult(square * 2, digits).div(2 * index + 1, digits) }
    (sum * 2).div(__exp(square, digits).mult(__pi(digits).sqrt(digits), digits), digits)
  end

  # Whether erfc(x) is below the last digit, which is also when its asymptotic series gives every digit.
  def self.__is_far?(x, digits) = x.mult(x, digits) > digits * 2.4

  def self.__erfc(x, digits)
    return BigDecimal(x < 0 ? 2 : 0) if x.infinite? || x < 0 && __is_far?(x, digits)
    return __despite_cancellation(digits) { |wanted| 1 - __erf(x, wanted) } unless __is_far?(x, digits)

    square = x.mult(x, digits + 2 * x.exponent)
    sum = __series(BigDecimal(1), digits) { |term, index| (term * (1 - 2 * index)).div(square * 2, digits) }
    sum.mult(__exp(-square, digits), digits).div(x.mult(__pi(digits).sqrt(digits), digits), digits)
  end

  # The logarithm of |gamma(x)|, right to so many places after the point.
  def self.__log_gamma(x, digits)
    digits += [x.exponent, 0].max + 5
    return __spouge(x, digits) if x > 0

    pi = __pi(digits)
    sine = __sin(pi.mult(x - x.round, digits), 0, digits)
    __log(pi.div(sine.abs, digits), digits) - __spouge(1 - x, digits)
  end

  # Spouge's formula for log gamma(x), where x is positive. Its sum cancels, so it gets twice the digits.
  def self.__spouge(x, digits)
    count, wide = digits * 13 / 10, 2 * digits
    e, weight, sum = __exp(BigDecimal(1), wide), __exp(BigDecimal(count), wide), (__pi(wide) * 2).sqrt(wide)
    (1...count).each do |k|
      weight = weight.div(k == 1 ? e : e * (1 - k), wide)
      factor = BigDecimal(count - k).sqrt(wide).mult((count - k)**(k - 1), wide)
      sum = sum.add(weight.mult(factor, wide).div(x.add(k, wide), wide), wide)
    end
    base = x.add(count, wide)
    __log(base, digits).mult(x.add(0.5, wide), wide).sub(base, wide).add(__log(sum.div(x, wide), digits), wide)
  end

  def self.__gamma_sign(x) = x < 0 && x.floor.odd? ? -1 : 1
  def self.__is_pole?(x) = x <= 0 && x.to_i == x

  module_function

  def PI(precision) = BigMath.__rounded(BigMath.__precision(precision, :PI)) { |digits| BigMath.__pi(digits) }
  def E(precision) = BigMath.exp(1, BigMath.__precision(precision, :E))
  def sqrt(x, precision) = BigMath.__number(x, BigMath.__precision(precision, :sqrt)).sqrt(precision)
  def sin(x, precision) = BigMath.__function(:sin, x, precision) { |number, digits| BigMath.__sin(number, 0, digits) }
  def cos(x, precision) = BigMath.__function(:cos, x, precision) { |number, digits| BigMath.__sin(number, 1, digits) }
  def atan(x, precision) = BigMath.__function(:atan, x, precision) { |number, digits| BigMath.__atan(number, digits) }
  def erfc(x, precision) = BigMath.__function(:erfc, x, precision) { |number, digits| BigMath.__erfc(number, digits) }

  def cbrt(x, precision)
    BigMath.__function(:cbrt, x, precision) do |number, digits|
      BigMath.__exp(BigMath.__log(number.abs, digits + 20).div(3, digits + 20), digits) * (number.sign <=> 0)
    end
  end

  def hypot(x, y, precision)
    BigMath.__function(:hypot, x, precision) do |number, digits|
      other = BigMath.__number(y, digits)
      other.nan? ? other : BigMath.__hypot(number, other, digits)
    end
  end

  def tan(x, precision)
    BigMath.__function(:tan, x, precision) { |number, digits| BigMath.__sin(number, 0, digits).div(BigMath.__sin(number, 1, digits), digits) }
  end

  def asin(x, precision)
    BigMath.__function(:asin, x, precision) { |number, digits| BigMath.__atan2(number, BigMath.__cosine_of(:asin, number, digits), digits) }
  end

  def acos(x, precision)
    BigMath.__function(:acos, x, precision) { |number, digits| BigMath.__atan2(BigMath.__cosine_of(:acos, number, digits), number, digits) }
  end

  def atan2(y, x, precision)
    BigMath.__function(:atan2, y, precision) do |number, digits|
      other = BigMath.__number(x, digits)
      other.nan? ? other : BigMath.__atan2(number, other, digits)
    end
  end

  def sinh(x, precision)
    BigMath.__function(:sinh, x, precision) do |number, digits|
      BigMath.__signed_expm1(number, digits).sub(BigMath.__signed_expm1(-number, digits), digits).div(2, digits)
    end
  end

  def cosh(x, precision)
    BigMath.__function(:cosh, x, precision) do |number, digits|
      BigMath.__exp(number, digits).add(BigMath.__exp(-number, digits), digits).div(2, digits)
    end
  end

  def tanh(x, precision)
    BigMath.__function(:tanh, x, precision) do |number, digits|
      fall = BigMath.__signed_expm1(number.abs * -2, digits)
      fall.div(fall.add(2, digits), digits).abs * (number.sign <=> 0)
    end
  end

  def asinh(x, precision)
    BigMath.__function(:asinh, x, precision) do |number, digits|
      next number if number.infinite?

      excess = number.mult(number, digits).div(BigMath.__hypot(number, BigDecimal(1), digits).add(1, digits), digits)
      BigMath.__log1p(number.abs.add(excess, digits), digits) * (number.sign <=> 0)
    end
  end

  def acosh(x, precision)
    BigMath.__function(:acosh, x, precision) do |number, digits|
      raise Math::DomainError, "Out of domain argument for acosh" if number < 1

      excess = number.sub(1, digits)
      BigMath.__log1p(excess.mult(number.add(1, digits), digits).sqrt(digits).add(excess, digits), digits)
    end
  end

  def atanh(x, precision)
    BigMath.__function(:atanh, x, precision) do |number, digits|
      raise Math::DomainError, "Out of domain argument for atanh" if number.abs > 1

      BigMath.__log1p(number, digits).sub(BigMath.__log1p(-number, digits), digits).div(2, digits)
    end
  end

  def log2(x, precision)
    BigMath.__function(:log2, x, precision) { |number, digits| BigMath.__log(number, digits).div(BigMath.__log(BigDecimal(2), digits), digits) }
  end

  def log10(x, precision)
    BigMath.__function(:log10, x, precision) { |number, digits| BigMath.__log(number, digits).div(BigMath.__log(BigDecimal(10), digits), digits) }
  end

  def log1p(x, precision)
    BigMath.__function(:log1p, x, precision) do |number, digits|
      raise Math::DomainError, "Out of domain argument for log1p" if number < -1

      BigMath.__log1p(number, digits)
    end
  end

  def expm1(x, precision) = BigMath.__function(:expm1, x, precision) { |number, digits| BigMath.__signed_expm1(number, digits) }

  def erf(x, precision)
    BigMath.__function(:erf, x, precision) do |number, digits|
      BigMath.__is_far?(number, digits) ? BigDecimal(number <=> 0) : BigMath.__erf(number, digits)
    end
  end

  def gamma(x, precision)
    BigMath.__function(:gamma, x, precision) do |number, digits|
      raise Math::DomainError, "Numerical argument is out of domain - gamma" if BigMath.__is_pole?(number)

      number.infinite? ? number : BigMath.__exp(BigMath.__log_gamma(number, digits), digits) * BigMath.__gamma_sign(number)
    end
  end

  def lgamma(x, precision)
    sign = 1
    logarithm = BigMath.__function(:lgamma, x, precision) do |number, digits|
      next BigDecimal::INFINITY if BigMath.__is_pole?(number) || number.infinite?
      next BigDecimal(0) if number == 1 || number == 2

      sign = BigMath.__gamma_sign(number)
      BigMath.__despite_cancellation(digits) { |wanted| BigMath.__log_gamma(number, wanted) }
    end
    [logarithm, sign]
  end

  def frexp(x)
    number = BigMath.__number(x, 0)
    [number._decimal_shift(-number.exponent), number.exponent]
  end

  def ldexp(x, exponent) = BigMath.__number(x, 0)._decimal_shift(exponent)
end
