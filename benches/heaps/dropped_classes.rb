# Makes 100,000 anonymous classes, and gives an instance of each 20 instance variables.
names = Array.new(20) { :"@v#{_1}" }
sum = 0
100_000.times do |index|
  object = Class.new.new
  names.each { object.instance_variable_set(_1, index) }
  sum += object.instance_variable_get(:@v19)
end
p sum
