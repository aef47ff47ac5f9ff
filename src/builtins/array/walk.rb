# What `specialize!` writes into Array's copies of the Enumerable methods.
def applies = Primitive.has_core_each(self)

def capacity = Primitive.array_length(self)

def walk
  cursor = 0
  while cursor < Primitive.array_length(self)
    yield(Primitive.array_at(self, cursor))
    cursor += 1
  end
end
