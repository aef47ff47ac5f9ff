# RubyVM::AbstractSyntaxTree. The pp library reopens its Node, so the translation waits until something is parsed.

Primitive.run_syntax_part("tree_node")
