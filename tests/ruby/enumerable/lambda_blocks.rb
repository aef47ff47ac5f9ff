# Where `each` yields several values, a lambda that takes several gets them.
numbered = %w[to be free].each_with_index
p numbered.find(&->(word, _index) { word.size > 2 }) # prints: ["free", 2]
p numbered.group_by(&->(_word, index) { index.even? }).keys # prints: [true, false]
p Enumerator.new { |out| out.yield(size: 1) }.each(&->(size:) { size }) # prints: 1
[[1, 2]].each(&->(a, b) { a + b }) # raises: ArgumentError: wrong number of arguments (given 1, expected 2)

# `map` shows `each` that its block takes two.
errors = Class.new { def each(&block) = block.arity == 2 ? yield(:name, "is blank") : yield(:whole) }.include(Enumerable).new
p errors.map { |field, message| "#{field} #{message}" }, errors.map { |error| error }
# prints: ["name is blank"]
# prints: [:whole]
