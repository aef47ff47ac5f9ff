# `benchmark` works with or without an installed library.
require "benchmark"

times = Benchmark::Tms.new(1.0, 0.5, 0.0, 0.0, 2.0, "job")
print times, (times * 2 - times).format("%n: %.1t %.1r %d\n", 7)
p Benchmark.realtime { sleep 0.002 } >= 0.002, Benchmark.measure("nap") { 1 }.label
