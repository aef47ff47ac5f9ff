# Objects dump to CRuby's bytes and load back equal.
Point = Struct.new(:x, :y)
Size = Data.define(:width)
class Names < Array; end
module Tagged; end
class Packed
  attr_reader :text
  def initialize(text) = @text = text
  def ==(other) = text == other.text
  def _dump(_) = text
  def self._load(text) = new(text)
end
shared = "é"
[
  [nil, true, 0, -1, 123, -124, 256, 2**30, -2**64], [1.5, 100.0, 1e-5, -0.0, Float::INFINITY], %i[a é a], [shared, shared, "a".b],
  "あ".encode("EUC-JP"), Hash.new(0).update(a: 1), {}.compare_by_identity, 1...2, /é/i, Point.new(1, [2]), Size.new(3), Names[1],
  [].extend(Tagged), Set[1], 1r / 3, 2i, [String, Kernel], Packed.new("x"), Time.at(1, 123_456_789, :nsec, in: "+01:00"), Time.utc(1800),
].each { |object| p [Marshal.dump(object), Marshal.load(Marshal.dump(object)) == object] }

cycle = Marshal.load(Marshal.dump([].tap { it << it << +"text" }), freeze: true)
p [cycle[0].equal?(cycle), cycle.frozen?, cycle[1].frozen?, Marshal.load(Marshal.dump(KeyError.new("gone", key: 1))).then { [it, it.key] }]
[proc {}, Hash.new {}, Object.new.tap { def it.x = 1 }].each do |object|
  Marshal.dump(object)
rescue TypeError => error
  p error
end
["\x04\b[\x07i", "\x04\bo:\tNope\x00", "\x04\b@\x06", "\x04\b?"].each do |data|
  Marshal.load(data)
rescue ArgumentError => error
  p error
end
