# Pattern matching: what matches, what is bound, and what a failure says.
Point = Struct.new(:x, :y)

def shape(value)
  limit = 10
  case value
  in [] | nil then :empty
  in [Integer => only] unless only > limit then [:small, only]
  in [^limit, *rest, last] then [rest, last]
  in [*before, :mark, found, *after] then [before, found, after]
  in Point[x, 0] then [:axis, x]
  in { name: String => name, **nil } then name
  in { name:, **others } then [name, others]
  in {} then :no_keys
  else :unknown
  end
end
p [[], nil, [3], [11], [10, 1, 2, 3]].map { shape(it) }  # prints: [:empty, :empty, [:small, 3], :unknown, [[1, 2], 3]]
p [[1, :mark, 2, 3], Point.new(4, 0), Point.new(4, 1)].map { shape(it) }  # prints: [[[1], 2, [3]], [:axis, 4], :unknown]
p [{ name: "a" }, { name: 1, age: 2 }, {}, { age: 2 }].map { shape(it) }  # prints: ["a", [1, {age: 2}], :no_keys, :unknown]
p(({ list: [1, [2]] } in { list: [_, [^(1 + 1)]] }))  # prints: true

counted = Object.new
def counted.calls = @calls ||= []
def counted.deconstruct = calls << :call
shape(counted)
p counted.calls  # prints: [:call]

def failure
  yield
rescue NoMatchingPatternError => e
  e.message
end
p(failure { 5 => String })  # prints: "5: String === 5 does not return true"
p(failure { [1, [2]] => [_, [_, _, *]] })  # prints: "[1, [2]]: [2] length mismatch (given 1, expected 2+)"
p(failure { 5 => [] })  # prints: "5: 5 does not respond to #deconstruct"
p(failure { { a: 1 } => { b: } })  # prints: "{a: 1}: key not found: :b"
p(failure { { a: 1, b: 2 } => { a:, **nil } })  # prints: "{a: 1, b: 2}: rest of {b: 2} is not empty"
p(failure { [1] => [*, 2, *] })  # prints: "[1]: [1] does not match to find pattern"
p(failure { case 5; in 1 then 1; in 2 then 2; end })  # prints: "5"

def one_or_two(value)
  case value
  in 1 then :one
  in 2 then :two
  end
end
p(["s", nil, ["s"]].map { |value| failure { one_or_two(value) } })  # prints: ["s", "NoMatchingPatternError", "[\"s\"]"]
