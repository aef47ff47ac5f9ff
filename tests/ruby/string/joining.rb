# Joining Strings settles their encoding, and keeps what is known about their characters right.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

p (+"abc" << "".encode("UTF-16LE")).ascii_only?
p ("a".b + "é").encoding, ("é".b + "a").encoding, ("".encode("UTF-16LE") + "a").encoding
p (+"\xC3" << "\xA9").valid_encoding?, ("\xA9\xC3" * 2).size
p ("a".encode("US-ASCII") << 200).encoding, +"" << 233 << 0x1F600, (+"").append_as_bytes("é", 255, -1)
show { "é".b + "é" }
show { +"" << 0xD800 }
show { "a" * -1 }
show { "abc" * (2**62) }
p "ab".center(7, "12"), "é".rjust(3, "語"), "long".ljust(2)
