# Trapped signals run their block; others raise.
caught = []
p trap("USR1") { |number| caught << Signal.signame(number) } # prints: "DEFAULT"
Process.kill("USR1", Process.pid)
p caught # prints: ["USR1"]

ENV["RUTILE_TEST"] = "set"
p [ENV.fetch("RUTILE_TEST"), ENV.delete("RUTILE_TEST"), ENV.key?("RUTILE_TEST")] # prints: ["set", "set", false]
trap("SEGV") { caught.clear } # raises: ArgumentError: can't trap reserved signal: SIGSEGV
