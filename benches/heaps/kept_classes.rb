# Keeps an instance, with 20 instance variables, of each of 100,000 anonymous classes.
names = Array.new(20) { :"@v#{_1}" }
kept = Array.new(100_000) do |index|
  object = Class.new.new
  names.each { object.instance_variable_set(_1, index) }
  object
end
p(kept.sum { _1.instance_variable_get(:@v19) })
