# Ripper.tokenize, .lex and .sexp.

require "rutile/source"
%w[lexer sexp sexp_literals].each { |part| Primitive.run_syntax_part(part) }
