# A tie between two shortest texts goes to the even digit.
p 1_553_327_555_083_572.25  # prints: 1553327555083572.2
p 1_553_327_555_083_572.75  # prints: 1553327555083572.8

# A seed whose highest 32-bit word is 1.
p Random.new(2**32 + 5).rand(10**6)  # prints: 425029
p Random.new(2**64 + 5).rand(10**6)  # prints: 127216
