# Long substrings share storage, and a change to one side never shows on the other.
original = "abc" * 1000
copies = [original.dup, original[1..], original.b, +original.dup.freeze]
copies.each { |copy| copy.setbyte(5, 33) }
original.upcase!
p original[0, 8], copies.map { |copy| copy[0, 8] }
original << original
p original.size, original.count("A"), original.sum
