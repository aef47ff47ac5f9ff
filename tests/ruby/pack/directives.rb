# Each directive packs as CRuby's does, and unpacks again.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

{
  "cCs>S<l>Q<" => [-1, 256, -2, 3, -4, 2**64 - 1], "nNvV" => [1, 2, 3, 4], "eEgG" => [1.5, -2.0, 0.25, 1e300],
  "a3A3Z*" => %w[a b c], "B8b3H3h*" => %w[10100001 110 a1f 0f], "U*" => [65, 233, 0x1F600], "w2" => [300, 2**70],
  "m" => ["x" * 50], "m0" => ["ab"], "u" => ["abcd"], "M" => ["é =\n"], "Cx2C@6C" => [1, 2, 3]
}.each do |template, values|
  packed = values.pack(template)
  p packed, packed.encoding, packed.unpack(template)
end
p "\1".unpack("CCn"), "abc".unpack1("a", offset: 2), [1].pack("C", buffer: +"x")
show { [].pack("C") }
show { [1].pack("y") }
show { "YQ".unpack("m0") }
show { "a".unpack("x2") }
