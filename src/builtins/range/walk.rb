# What `specialize!` writes into Range's copies of the Enumerable methods.
def applies = Primitive.is_fixnum(Primitive.range_begin(self)) && Primitive.is_fixnum(Primitive.range_end(self)) && Primitive.has_core_each(self)

# A huge Range is probably left early.
def capacity = (span = Primitive.range_end(self) - Primitive.range_begin(self)) >= 0 && span < 1_000_000 ? span + 1 : 0

def walk
  cursor = Primitive.range_begin(self)
  limit = Primitive.range_is_exclusive(self) ? Primitive.range_end(self) - 1 : Primitive.range_end(self)
  while cursor <= limit
    yield(cursor)
    cursor += 1
  end
end
