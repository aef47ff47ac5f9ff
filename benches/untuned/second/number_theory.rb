# Sieves totients, tests large primes and follows Collatz and aliquot chains.
def power_mod(base, exponent, modulus)
  result = 1
  until exponent.zero?
    result = result * base % modulus if exponent.odd?
    base = base * base % modulus
    exponent >>= 1
  end
  result
end

def prime?(number)
  odd = number - 1
  twos = 0
  (odd /= 2; twos += 1) while odd.even?
  [2, 7, 61].all? do |witness|
    x = power_mod(witness, odd, number)
    x == 1 || twos.times.any? { (x == number - 1).tap { x = x * x % number } }
  end
end

limit = (3_000_000 * (ARGV[0] || 1).to_f).to_i
totients = (0..limit).to_a
(2..limit).each do |prime|
  prime.step(limit, prime) { |multiple| totients[multiple] -= totients[multiple] / prime } if totients[prime] == prime
end
puts totients.sum

divisor_sums = Array.new(limit / 3 + 1, 0)
1.upto(limit / 6) { |divisor| (2 * divisor).step(limit / 3, divisor) { |multiple| divisor_sums[multiple] += divisor } }
p divisor_sums.each_with_index.count { |sum, number| sum != number && divisor_sums[sum] == number }

p((1..limit / 10).max_by do |start|
  steps = 0
  (start = start.even? ? start / 2 : 3 * start + 1; steps += 1) until start == 1
  steps
end)
p 2_000_000_001.step(2_000_000_001 + limit / 4, 2).count { |number| prime?(number) }
