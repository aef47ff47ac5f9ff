# Assignment evaluates left to right, once, and has the value of its right-hand side.
class Box
  attr_accessor :value

  def []=(*arguments)
    @value = arguments
    :ignored
  end

  def [](*) = nil
end

log = []
note = ->(name, value) { log << name; value }
box = Box.new
note.(:a, box).value, note.(:b, box)[note.(:c, 1)] = note.(:d, 2), note.(:e, 3)
p log  # prints: [:a, :b, :c, :d, :e]
p box.value  # prints: [1, 3]
p(box[*[1, 2]] = 3)  # prints: 3
p box.value  # prints: [1, 2, 3]
p(box[*[4], 5] ||= 6)  # prints: 6
p box.value  # prints: [4, 5, 6]

a, (b, *c), *d, e = 1, [2, 3, 4], 5, 6, 7
p [a, b, c, d, e]  # prints: [1, 2, [3, 4], [5, 6], 7]
a, b, c = b, a
p [a, b, c]  # prints: [2, 1, nil]
a, a = 1, 2
p a  # prints: 2
*a, b = nil
p [a, b]  # prints: [[], nil]
p((a, b = "one"))  # prints: "one"
list = [1, 2, 3]
list[0], list[2] = list[2], list[0]
list[1] += 10
p list  # prints: [3, 12, 1]

nothing = nil
p(nothing&.value += 1)  # prints: nil
p(nothing&.value = raise)  # prints: nil
box.value = false
p(box.value &&= raise)  # prints: false
p(box&.value ||= 8)  # prints: 8
p(LIMIT ||= 3)  # prints: 3
p(Box::SIZE ||= 4)  # prints: 4
p($unset ||= 5)  # prints: 5
