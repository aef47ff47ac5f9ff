# Every conversion, with each flag and a width.
[Time.new(2021, 1, 3, 4, 5, Rational(20, 3), "-00:30"), Time.utc(-5, 12, 31, 23, 59, 59)].each do |time|
  ["", "-", "_", "0", "^", "#", "12", "_12", "012"].each do |flags|
    puts [*"AaBbCcDdeFGgHIjkLlMmNPpRrSsTUuVvWwYyZz%Q".chars, ":z", "::z", ":::z", "Ey", "Oy", "Ed"].map { time.strftime("%#{flags}#{it}") }.join("|")
  end
end
