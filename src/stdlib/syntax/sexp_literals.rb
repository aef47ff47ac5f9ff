# Ripper.sexp, from Prism's tree: literals and patterns.

class Ripper
  class Sexp
    private

    def literal(node)
      case node.type
      when :Integer, :Float, :Rational, :Imaginary
        token(node)[0] == :@op ? [:unary, :-@, last_token(node)] : token(node)
      when :BackReferenceRead, :NumberedReferenceRead then token(node)
      when :String, :InterpolatedString then string(node)
      when :XString, :InterpolatedXString then [:xstring_literal, contents(node)]
      when :RegularExpression, :InterpolatedRegularExpression, :MatchLastLine, :InterpolatedMatchLastLine
        [:regexp_literal, contents(node), token(node[:closing_loc])]
      when :Symbol, :InterpolatedSymbol then symbol(node)
      when :Range, :FlipFlop then [node.flag?("EXCLUDE_END") ? :dot3 : :dot2, visit(node[:left]), visit(node[:right])]
      when :Array then [:array, elements(node)]
      when :Hash then [:hash, ([:assoclist_from_args, all(node[:elements])] if node[:elements].any?)]
      when :KeywordHash then [:bare_assoc_hash, all(node[:elements])]
      when :Assoc then [:assoc_new, visit(node[:key]), visit(node[:value])]
      when :AssocSplat then [:assoc_splat, visit(node[:value])]
      when :Implicit then nil
      when :ForwardingArguments then [:args_forward]
      when :EmbeddedStatements then [:string_embexpr, clause(node, node[:opening_loc])]
      when :EmbeddedVariable then [:string_dvar, visit(node[:variable])]
      else raise NotImplementedError, "Ripper.sexp has no form for Prism's #{node.type}Node"
      end
    end

    # The text comes from the tokens, which have already lost the indentation of a `<<~`.
    def contents(node)
      seen = {}
      (node[:parts] || [node]).flat_map do |part|
        next [visit(part)] unless (place = part[:content_loc] || part[:value_loc])

        inside = @tokens[index_at(place.start)...index_at(place.stop)]
        inside.filter_map { seen[it.start] = leaf(it) if it.event == :tstring_content && !seen[it.start] }
      end
    end

    def string(node)
      return node[:parts].map { string(it) }.inject { |left, right| [:string_concat, left, right] } if node[:parts] && !node[:opening_loc]

      @source.slice(node[:opening_loc]) == "?" ? token(node) : [:string_literal, [:string_content, *contents(node)]]
    end

    def symbol(node)
      case @source.slice(node[:opening_loc])
      when ":" then [:symbol_literal, [:symbol, last_token(node)]]
      when nil then node[:closing_loc] ? token(node) : [:symbol_literal, token(node)]
      else [:dyna_symbol, [:string_content, *contents(node)]]
      end
    end

    def elements(node)
      return if node[:elements].empty?

      case @source.slice(node[:opening_loc])
      when /\A%[wi]/ then node[:elements].map { token(it) }
      when /\A%/ then node[:elements].map { contents(it) }
      else list(node[:elements])
      end
    end

    def patterns(nodes) = (nodes.map { pattern(it) } if nodes.any?)
    def rest_pattern(node) = node && node.type != :ImplicitRest ? [:var_field, token(node[:expression] || node[:value])] : nil

    def pattern(node)
      case node.type
      when :LocalVariableTarget then [:var_field, token(node)]
      when :ArrayPattern then [:aryptn, visit(node[:constant]), patterns(node[:requireds]), rest_pattern(node[:rest]), patterns(node[:posts])]
      when :FindPattern then [:fndptn, visit(node[:constant]), rest_pattern(node[:left]), patterns(node[:requireds]), rest_pattern(node[:right])]
      when :HashPattern
        pairs = node[:elements].map { [visit(it[:key]), (pattern(it[:value]) unless it[:value].type == :Implicit)] }
        rest = node[:rest]&.then { it.type == :NoKeywordsParameter ? %i[var_field nil] : (rest_pattern(it) if it[:value]) }
        [:hshptn, visit(node[:constant]), (pairs if pairs.any?), rest]
      when :AlternationPattern then [:binary, pattern(node[:left]), :|, pattern(node[:right])]
      when :CapturePattern then [:binary, pattern(node[:value]), :"=>", pattern(node[:target])]
      when :PinnedVariable then visit(node[:variable])
      when :PinnedExpression then [:begin, visit(node[:expression])]
      when :If, :Unless then [:"#{node.type.downcase}_mod", visit(node[:predicate]), pattern(node.statements[0])]
      when :Parentheses then pattern(node[:body])
      else visit(node)
      end
    end
  end
end
