# Ripper.tokenize, .lex and .sexp.

require "rutile/source"
%w[lexer filter sexp sexp_literals].each { |part| Primitive.run_syntax_part(part) }
