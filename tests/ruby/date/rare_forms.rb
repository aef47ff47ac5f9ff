# Zones by name, a time without colons, and the clock of a plain Date.
require "date"

p ["10:00 NPT", "10:00 E. Australia Daylight Time"].map { |text| Date._parse(text)[:offset] } # prints: [20700, 39600]
p Date._parse("224559.5").values_at(:hour, :min, :sec, :sec_fraction) # prints: [22, 45, 59, (1/2)]
p Date.new(2001).instance_eval { [hour, min, sec] }, Date.new(2001).respond_to?(:sec), DateTime.new(2001, 1, 1, 2, 3).minute
# prints: [0, 0, 0]
# prints: false
# prints: 3
