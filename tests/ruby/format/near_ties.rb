# A Float that is written as a tie rounds to the even digit, whichever side of the tie it really is on.
puts [2.675, 5.015, 5.025, 1.005, 8.345, 0.005, 0.995].map { |price| format("%.2f", price) }.join(" ") # prints: 2.68 5.02 5.02 1.00 8.34 0.01 1.00
puts format("%.3g %.2e %.0f %.20f", 5.015, 5.015e-30, 2.5, 2.675) # prints: 5.02 5.02e-30 2 2.67499999999999982236
