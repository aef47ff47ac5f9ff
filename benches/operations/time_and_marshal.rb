# Time and Marshal. Sizes count times or records.

def on_times(name, &operation)
  operation(name, large: 1000) do |size|
    times = Array.new(size) { Time.utc(2025, 1, 1) + _1 * 7919 * 7919 % 40_000_000 }
    -> { times.map(&operation).last }
  end
end

on_times("Time.now") { Time.now > _1 }
on_times("Time.at") { Time.at(_1.to_i) }
on_times("Time.at with microseconds") { Time.at(_1.to_i, 250) }
on_times("Time.utc") { Time.utc(_1.year, _1.month, _1.day) }
on_times("Time.new") { Time.new(2020, _1.month, 1, _1.hour, 0, 0, "+02:00") }
on_times("Time.new of a String") { Time.new("2024-05-06 07:08:09 +01:00") > _1 }
on_times("Time#+ of a Float") { (_1 + 0.1).to_f }
on_times("Time#-") { _1 - (_1 - 60) }
on_times("Time#round") { (_1 + 0.5).round }
on_times("Time#getlocal") { _1.getlocal(3600).hour }
on_times("Time#strftime") { _1.strftime("%a, %d %b %Y %H:%M:%S %z") }
on_times("Time#iso8601", &:iso8601)
on_times("Time#inspect", &:inspect)

Record = Struct.new(:id, :name, :scores)

{ "Hashes" => -> { { id: _1, name: "n#{_1}", scores: [1.5, nil] } }, "Structs" => -> { Record.new(_1, "n#{_1}", [2]) } }.each do |kind, make|
  operation("Marshal.dump of #{kind}") do |size|
    records = Array.new(size, &make)
    -> { Marshal.dump(records).size }
  end

  operation("Marshal.load of #{kind}") do |size|
    data = Marshal.dump(Array.new(size, &make))
    -> { Marshal.load(data).last }
  end
end

on_times("Time#floor", &:floor)
on_times("Time in a pattern") { _1 in { year: 2025, month: 3 } }
