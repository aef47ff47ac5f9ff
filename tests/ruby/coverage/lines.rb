# Lines are counted in the files that are loaded while it runs.
require "coverage"

Coverage.start(lines: true)
require_relative "fixtures/sign"
p Coverage.result(stop: false, clear: true).values # prints: [{lines: [1, 3, 0, nil, nil, 3, nil, nil, 1, 3, nil]}]
sign(-1)
p Coverage.result.values # prints: [{lines: [0, 1, 1, nil, nil, 0, nil, nil, 0, 0, nil]}]
Coverage.start(oneshot_lines: true)
load "fixtures/sign.rb"
p Coverage.result.values # prints: [{oneshot_lines: [1, 9, 10, 2, 6]}]
Coverage.result # raises: RuntimeError: coverage measurement is not enabled
