# What Ripper and RubyVM::AbstractSyntaxTree are both made from.

class RubyVM
  class Source
    def self.tokens(text) = Primitive.syntax_tokens(text)
    def self.tree_json(text) = Primitive.syntax_tree_json(text)
  end
end

require "json"
%w[node tree tree_literals].each { |part| Primitive.run_syntax_part(part) }
