# A class stays fast after one instance has had a singleton class, and each later one is still noticed.
def twice(list)
  first = list.size
  yield list
  [first, list.size]
end

5.times do |round|
  300.times { twice([1]) { nil } }
  p(twice([1]) { |list| list.define_singleton_method(:size) { round } })
end
# prints: [1, 0]
# prints: [1, 1]
# prints: [1, 2]
# prints: [1, 3]
# prints: [1, 4]
