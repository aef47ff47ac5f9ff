# Line breaks, white space before them, and escapes on either side of a word's edge.
p ["ab \ncd\t\n\né"].pack("M")                  # prints: "ab =\n\ncd\t=\n\n\n=C3=A9=\n"
p ["abc\nabcd\nabcéd"].pack("M3")               # prints: "abc\nabcd=\n\nabc=C3=\n=A9d=\n"
p "1234567=3D12345678=\r\n9=4".unpack1("M")     # prints: "1234567=123456789=4"

random = Random.new(1)
texts = Array.new(200) { Array.new(random.rand(90)) { ["a", " ", "\n", "=", "é"].sample(random:) }.join.b }
p(texts.all? { |text| [text].pack("M#{random.rand(80)}").unpack1("M").b == text })  # prints: true
