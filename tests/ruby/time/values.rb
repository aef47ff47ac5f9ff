# Construction, exact arithmetic and zones.
time = Time.utc(2024, 2, 29, 23, 59, 59)
p [time + 1, time - 0.5, time + 0.1, time + Rational(1, 3), time - Time.at(0), time.to_a, (time + 0.75).round, (time + 0.75).floor(1)]
p [Time.utc(2023, 2, 31), Time.utc("2000", "jan", 1, 24), Time.utc(-4712, 1, 1).wday, Time.at(2**64).utc, Time.at(1, 5, :millisecond, in: "-03:30")]
p [Time.new("2021-12-25 00:00:01.25 +09:00"), Time.new(2000, 1, 1, in: "B").iso8601(2), time.getlocal(3630), time.getlocal("+01:00") == time]
p [time <=> time + Rational(1, 10**12), time.eql?(time + 0), { time => 1 }[time.getlocal(60)], time <=> 1]
ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
p [Time.local(2025, 3, 9, 2, 30), Time.local(2025, 11, 2, 1, 30), Time.local(2025, 11, 2, 1, 30) + 3600].map { [it, it.zone, it.dst?] }
[-> { Time.utc(2000, 13) }, -> { time + time }, -> { time + "1" }, -> { time.getlocal("+24:00") }, -> { Time.new("2020-12-25") }].each do |attempt|
  attempt.call
rescue => error
  p error.class
end
