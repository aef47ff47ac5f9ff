# What every kind of stream builds on its `getbyte` and `getc`. `character_methods!` puts these into each class.

def readbyte = getbyte || raise(EOFError, "end of file reached")
def readchar = getc || raise(EOFError, "end of file reached")

def each_byte
  return Primitive.enumerator(self, :each_byte) unless block_given?

  while (byte = getbyte)
    yield byte
  end
  self
end

def each_char
  return Primitive.enumerator(self, :each_char) unless block_given?

  while (char = getc)
    yield char
  end
  self
end

def each_codepoint = block_given? ? each_char { |char| yield char.ord } : Primitive.enumerator(self, :each_codepoint)
