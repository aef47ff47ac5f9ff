# Indexes count characters, from either end, whatever their width.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

["hello", "hé語😀o", "h\xE3\x81lo"].each do |text|
  p text.size, [0, 2, -1, 5, -6].map { |index| text[index] }
  p [[1, 2], [5, 1], [6, 1], [-2, 9], [1, -1]].map { |index, count| text[index, count] }
  p [1..2, 1...-1, 3.., ..-4, 5.., 6.., -9..2, 3..1].map { |range| text[range] }
  p text.byteslice(1, 3), text.reverse, text.chars
end
text = +"añb"
text[1] = "--"
text[-1, 0] = "é"
text.insert(-1, "!").prepend("<", "<")
p text, text.ascii_only?, text.slice!("é"), text.slice!(0..1), text
show { text[9] = "x" }
show { text[9..] = "x" }
show { text["?"] = "x" }
show { (+"é").bytesplice(1, 1, "x") }
show { text.insert(1, text) }
show { "a".freeze << "b" }
