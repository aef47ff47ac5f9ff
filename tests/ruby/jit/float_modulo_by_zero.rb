# Compiled code raises for a zero divisor too.
def remainder(dividend, divisor) = dividend % divisor

300.times { remainder(7.5, 2.0) }
p remainder(7.5, 2.0) # prints: 1.5
remainder(7.5, 0.0) # raises: ZeroDivisionError: divided by 0
