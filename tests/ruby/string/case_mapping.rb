# Case follows Unicode, with its expansions and options.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

["straße", "ǆemal", "ÀÉÎ õü", "ﬁn", "İı", "ᾳb"].each { |text| p [text.upcase, text.downcase, text.capitalize, text.swapcase] }
p "àB".upcase(:ascii), "Ii".swapcase(:turkic), "Straße".downcase(:fold), (+"ABC").upcase!
p "é".encode("ISO-8859-1").upcase.bytes, "aé".encode("UTF-16BE").upcase.bytes
p "aBc".casecmp("ABD"), "Straße".casecmp?("STRASSE"), "a".casecmp(1)
show { "a".upcase(:fold) }
show { "\xFF".upcase }
