# RubyVM::AbstractSyntaxTree's nodes, from Prism's: literals and patterns.

class RubyVM::AbstractSyntaxTree::Translation
  private

  def literal(prism)
    case prism.type
    when :Integer, :Float, :Rational, :Imaginary then node(prism.type.upcase, prism, number(prism))
    when :String then node(:STR, prism, prism.text(:unescaped))
    when :XString then node(:XSTR, prism, prism.text(:unescaped))
    when :Symbol then node(:SYM, prism, prism.symbol(:unescaped))
    when :RegularExpression then node(:REGX, prism, regexp(prism))
    when :MatchLastLine then node(:MATCH, prism, regexp(prism))
    when :InterpolatedString then interpolation(:DSTR, prism)
    when :InterpolatedXString then interpolation(:DXSTR, prism)
    when :InterpolatedSymbol then interpolation(:DSYM, prism)
    when :InterpolatedRegularExpression, :InterpolatedMatchLastLine
      interpolation(:DREGX, prism).then { prism.flag?("ONCE") ? node(:ONCE, prism, it) : it }
    when :EmbeddedStatements then node(:EVSTR, prism, clause(prism))
    when :EmbeddedVariable then node(:EVSTR, prism, visit(prism[:variable]))
    when :SourceFile then node(:FILE, prism, "")
    when :SourceLine then node(:LINE, prism, @source.position(prism.start)[0])
    when :SourceEncoding then node(:ENCODING, prism, @source.text.encoding)
    when :Range, :FlipFlop
      type = :"#{prism.type == :Range ? "DOT" : "FLIP"}#{prism.flag?("EXCLUDE_END") ? 3 : 2}"
      node(type, prism, or_nil(visit(prism[:left]), prism), or_nil(visit(prism[:right]), prism))
    when :Array then arguments(prism[:elements], prism) || node(:ZLIST, prism)
    when :Hash, :KeywordHash then node(:HASH, prism, pairs(prism[:elements]) { visit(it) })
    when :Implicit then visit(prism[:value])
    else raise NotImplementedError, "RubyVM::AbstractSyntaxTree has no form for Prism's #{prism.type}Node"
    end
  end

  def number(prism)
    case prism.type
    when :Integer then prism[:value]
    when :Float then Float(@source.slice(prism))
    when :Rational then Rational(prism[:numerator], prism[:denominator])
    else Complex(0, number(prism[:numeric]))
    end
  end

  def regexp(prism)
    options = { "IGNORE_CASE" => 1, "EXTENDED" => 2, "MULTI_LINE" => 4, "UTF_8" => 16, "ASCII_8BIT" => 32 }
    Regexp.new(prism.text(:unescaped), options.sum { |flag, option| prism.flag?(flag) ? option : 0 })
  end

  def pairs(elements)
    return if elements.empty?

    items = elements.flat_map { it.type == :Assoc ? [visit(it[:key]), yield(it[:value])] : [nil, visit(it[:value]) || node(:LVAR, it, :**)] }
    list(items, span(elements[0], elements[-1]))
  end

  def pieces(prism) = prism[:parts].flat_map { it.type == :InterpolatedString ? pieces(it) : visit(it) }

  # The leading text, the first piece after it, and a list of the others.
  def interpolation(type, prism)
    runs = pieces(prism).chunk_while { |left, right| left.type == :STR && right.type == :STR }
    parts = runs.map { |run| run.size == 1 ? run[0] : node(:STR, span(run[0], run[-1]), run.map { it.children[0] }.join) }
    leading = parts[0]&.type == :STR ? parts.shift.children[0] : ("" unless type == :DREGX && parts.size > 1)
    return node(:STR, prism, leading) if parts.empty? && type == :DSTR

    node(type, prism, leading, parts[0], list(parts.drop(1), parts[1]))
  end

  def patterns(nodes) = list(nodes.map { pattern(it) })
  def rest_pattern(prism) = prism && (prism[:expression] ? target(prism[:expression]) : :NODE_SPECIAL_NO_NAME_REST)

  def pattern(prism)
    case prism.type
    when :LocalVariableTarget then target(prism)
    when :ArrayPattern then node(:ARYPTN, prism, visit(prism[:constant]), patterns(prism[:requireds]), rest_pattern(prism[:rest]), patterns(prism[:posts]))
    when :FindPattern then node(:FNDPTN, prism, visit(prism[:constant]), rest_pattern(prism[:left]), patterns(prism[:requireds]), rest_pattern(prism[:right]))
    when :HashPattern
      rest = prism[:rest]&.then { it.type == :NoKeywordsParameter ? :NODE_SPECIAL_NO_REST_KEYWORD : it[:value] && target(it[:value]) }
      node(:HSHPTN, prism, visit(prism[:constant]), pairs(prism[:elements]) { pattern(it) }&.then { node(:HASH, it, it) }, rest)
    when :AlternationPattern then node(:OR, prism, *[prism[:left], prism[:right]].map { pattern(it) }.flat_map { it.type == :OR ? it.children : it })
    when :CapturePattern then node(:HASH, prism, list([pattern(prism[:value]), pattern(prism[:target])]))
    when :PinnedVariable then visit(prism[:variable])
    when :PinnedExpression then node(:BLOCK, prism, visit(prism[:expression]))
    when :If, :Unless then node(prism.type.upcase, prism, visit(prism[:predicate]), pattern(prism.statements[0]), nil)
    when :Parentheses then pattern(prism[:body])
    when :Implicit then pattern(prism[:value])
    else visit(prism)
    end
  end
end
