# Matching steps by whole characters in every encoding.
%w[EUC-JP Shift_JIS UTF-16LE UTF-32BE].each do |name|
  text = "表ソa あ".encode(name)
  pattern = ->(source) { Regexp.new(source.encode(name)) }
  p [text.scan(pattern["."]).size, text =~ pattern["(?<=ソ)a"], text.rindex(pattern["あ|表"]), text =~ pattern["\\\\"]]
end
p ["É".encode("ISO-8859-1") =~ /[[:upper:]]/, "É".b =~ /[[:upper:]]/, "é".b[/./], "表".encode("Shift_JIS").index("\\")]
