# Ripper's tokens cover the whole source, also where it is not valid.
require "ripper"

source = "x = <<~A + %w[a b] # sum\n  one\n    \#{-2}\nA\n"
p Ripper.tokenize(source).join == source  # prints: true
p Ripper.lex(source).map { it[1].to_s.delete_prefix("on_") }.last(9)  # prints: ["tstring_content", "ignored_sp", "tstring_content", "embexpr_beg", "op", "int", "embexpr_end", "tstring_content", "heredoc_end"]
p Ripper.tokenize("1 + )").first(3)  # prints: ["1", " ", "+"]
p Ripper.sexp("a, *b = c&.d")  # prints: [:program, [[:massign, [[:var_field, [:@ident, "a", [1, 0]]], [:rest_param, [:var_field, [:@ident, "b", [1, 4]]]]], [:call, [:vcall, [:@ident, "c", [1, 8]]], [:@op, "&.", [1, 9]], [:@ident, "d", [1, 11]]]]]]
p Ripper.sexp("1 +")  # prints: nil
p RubyVM::AbstractSyntaxTree.parse("é = 'ü' unless x").children.last.children[1].children.then { [it[0], it[1].children] }  # prints: [:é, ["ü"]]
