# Ripper is not part of Rutile. Programs such as RSpec require it unconditionally, only to improve their messages, and
# do without when it cannot parse a file. So it loads, and refuses every source.

class Ripper
  class Unsupported < SyntaxError
  end

  class << self
    def new(*) = raise(Unsupported, "Rutile does not include Ripper")
    alias lex new
    alias parse new
    alias sexp new
    alias sexp_raw new
    alias tokenize new
  end
end
