# Every kind of parameter, and every way of passing arguments on.
def all(a, (b, c), d = a + 1, *e, f, g:, h: d * 2, **i, &j) = [a, b, c, d, e, f, g, h, i, j&.call]
p all(1, [2, 3], 4, g: 5)  # prints: [1, 2, 3, 2, [], 4, 5, 4, {}, nil]
p all(1, 2, 3, 4, 5, 6, h: 7, g: 8, z: 9) { 10 }  # prints: [1, 2, nil, 3, [4, 5], 6, 8, 7, {z: 9}, 10]
p all(*[1, [2]], *[3], **{ g: 4 }, "k" => 5)  # prints: [1, 2, nil, 2, [], 3, 4, 4, {"k" => 5}, nil]

def echo(*values, **keywords) = [values, keywords]
def forward(first, ...) = echo(first, 0, ...)
def anonymous(*, **, &) = [[*], { ** }, echo(*, **, &)]
p forward(1, 2, k: 3)  # prints: [[1, 0, 2], {k: 3}]
p forward(1, { k: 3 })  # prints: [[1, 0, {k: 3}], {}]
p anonymous(1, k: 2)  # prints: [[1], {k: 2}, [[1], {k: 2}]]
p echo(**nil)  # prints: [[], {}]
p echo(a: 1, **{ b: 2, a: 3 })  # prints: [[], {a: 3, b: 2}]
list = [1, 2]
p echo(*list, k: list.pop)  # prints: [[1, 2], {k: 2}]
p [1, **{}]  # prints: [1]

class Parent
  def run(*values, **keywords) = [values, keywords]
end

class Child < Parent
  def run(a, b = 2, *c, d, e: 5, **f)
    a += 10
    [1].map { super }.first
  end
end
p Child.new.run(1, 4)  # prints: [[11, 2, 4], {e: 5}]
p Child.new.run(1, 2, 3, 4, z: 6)  # prints: [[11, 2, 3, 4], {z: 6, e: 5}]

def pair = yield([1, 2])
p(pair { |a| a })  # prints: [1, 2]
p(pair { |a,| a })  # prints: 1
p(pair { |a, b| [b, a] })  # prints: [2, 1]
p(pair { it })  # prints: [1, 2]
p(pair { [_2, _1] })  # prints: [2, 1]
p(pair { |a, k: 1| [a, k] })  # prints: [[1, 2], 1]
p(method(:all).parameters.map(&:first))  # prints: [:req, :req, :opt, :rest, :req, :keyreq, :key, :keyrest, :block]
