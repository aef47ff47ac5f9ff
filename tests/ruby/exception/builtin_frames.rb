def innermost
  yield
rescue StandardError => e
  e.backtrace_locations.first(2).map(&:label)
end
p(innermost { ENV.fetch("RUTILE_NO_SUCH_VARIABLE") })  # prints: ["fetch", "block in <main>"]
p(innermost { {}.freeze[:key] = 1 })  # prints: ["block in <main>", "Object#innermost"]
p(innermost { Class.new.class_exec { raise "no" } }.last)  # prints: "Module#class_exec"
p(innermost { [].freeze << 1 })  # prints: ["block in <main>", "Object#innermost"]
p(innermost { "a".each_char.with_index { raise "no" } }.last)  # prints: "String#each_char"
p(innermost { [1, "a"].sort_by { it } }.first)  # prints: "Enumerable#sort_by"
