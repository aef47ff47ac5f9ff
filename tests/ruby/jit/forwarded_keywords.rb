# Keywords that compiled code forwards stay keywords, and a Hash stays a Hash.
def target(first, second = :none, **named) = [first, second, named]
def onward(...) = target(...)

def late(*arguments) = target(*arguments)
def call_late = late(1, key: 2)

3000.times { |number| onward(number, key: 2) && call_late }
RubyVM::JIT.compile(method(:call_late)) if defined?(RubyVM::JIT) && RubyVM::JIT.enabled?
p onward(1, key: 2) # prints: [1, :none, {key: 2}]
p onward(1, { key: 2 }) # prints: [1, {key: 2}, {}]
p onward(1, other: 2) # prints: [1, :none, {other: 2}]
p onward(1, 2) # prints: [1, 2, {}]
p call_late # prints: [1, {key: 2}, {}]
Object.send(:ruby2_keywords, :late)
p call_late # prints: [1, :none, {key: 2}]
