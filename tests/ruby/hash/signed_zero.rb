# Both zeros are one key.
p [0.0, -0.04.round(1)].tally, [0.0].eql?([-0.0])
# prints: {0.0 => 2}
# prints: true
