# UTF-32 is indexed by arithmetic, broken or not.
text = "aé😀z".encode("UTF-32LE")
p [text[2], text[-1], text[1, 9], text[4, 1]].map { |part| part.encode("UTF-8") } # prints: ["😀", "z", "é😀z", ""]
p text[5, 1], text.byteslice(0, 6).then { |broken| [broken.size, broken[1].bytesize] }
# prints: nil
# prints: [2, 2]
