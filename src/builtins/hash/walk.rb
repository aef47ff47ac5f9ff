# What `specialize!` and `inline_walks!` write into Hash's iterators.
def applies = Primitive.has_core_each(self)

def capacity = Primitive.hash_size(self)

# Between `hash_enter` and `hash_leave` no key can be added, so entries keep their positions. They may be deleted.
def walk
  cursor = Primitive.hash_start(self)
  Primitive.hash_enter(self)
  begin
    while cursor < Primitive.hash_limit(self)
      entry_key = Primitive.hash_key_at(self, cursor)
      unless Primitive.is_undefined(entry_key)
        entry_value = Primitive.hash_value_at(self, cursor)
        yield(entry_key, entry_value)
      end
      cursor += 1
    end
  ensure
    Primitive.hash_leave(self)
  end
end
