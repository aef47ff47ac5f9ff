# Conversion between encodings, and what happens when it fails.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

%w[UTF-16BE UTF-32LE UTF-16 EUC-JP Shift_JIS ISO-2022-JP GBK EUC-KR].each do |name|
  encoded = "a日本".encode(name)
  p [name, encoded.unpack1("H*"), encoded.encode("UTF-8")]
end
p "€é".encode("Windows-1252").bytes, "\xE9".encode("UTF-8", "ISO-8859-1"), "é".encode("US-ASCII", undef: :replace)
p "é<\"".encode("US-ASCII", xml: :attr), "é".encode("US-ASCII", fallback: { "é" => "e" }), "a\r\n".encode(universal_newline: true)
p "a\xFF".encode("UTF-16LE", invalid: :replace).bytes
show { "語".encode("ISO-8859-1") }
show { "\xA4d".encode("UTF-8", "EUC-JP") }
show { "\xE3".encode("UTF-16LE") }
show { "é".b.encode("UTF-16LE") }
show { "é".encode("nonesuch") }
show { Encoding.find("nonesuch") }
