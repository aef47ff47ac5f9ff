# An eval that the compiler cannot see coming still finds locals that nothing else reads, once it has been met.
class Object
  alias run_text eval
end

def hidden(value)
  doubled = value * 2
  run_text("doubled")
end

def sent(_value) = send("eval", "_value")

hidden(0)
p (1..500).map { hidden(it) }.last(2)  # prints: [998, 1000]
p sent(3)  # prints: 3

# An object's singleton class is not its class, though it answers to the same class methods.
def define_on(owner, name) = owner.__send__(:define_method, name) { name }
300.times { define_on(Array, :shared) }
define_on([].singleton_class, :own)
p [[].respond_to?(:own), [].singleton_class.try_convert([1])]  # prints: [false, [1]]
