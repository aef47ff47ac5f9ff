# An eval or binding that compiled code first meets under another name sees the locals that the method has finished with.
def by_alias(number, is_wanted)
  doubled = number * 2
  doubled.itself
  peek("doubled") if is_wanted
end

def by_method(number, callable)
  tripled = number * 3
  tripled.itself
  callable.call("tripled")
end

def warm(callable)
  3000.times do |number|
    by_alias(number, false)
    by_method(number, callable)
  end
end

plain = method(:String)
warm(plain)
Kernel.alias_method(:peek, "lave".reverse)
p by_alias(21, true) # prints: 42

reflecting = method("lave".reverse)
warm(plain)
p by_method(14, reflecting) # prints: 42
