# inspect, dump, undump and scrub.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

["a\"\\\n\e\0", "\#{x} \#$y #z", "é\u2028😀", "\xE3\x81a", "é".b, "é".encode("UTF-16LE"), "語".encode("EUC-JP")].each do |text|
  puts text.inspect, text.dump, text.dump.undump.b == text.b
end
p "a\xE3\x81b\xFF".scrub, "a\xFF".scrub("?"), "\xF0\x9F".scrub { |bytes| bytes.unpack1("H*") }
p "e\u0301".unicode_normalize.codepoints, "ﬁ".unicode_normalize(:nfkc)
show { '"\\xZ"'.undump }
show { "\xFF".to_sym }
