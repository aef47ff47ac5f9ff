# Ripper.sexp, from Prism's tree: statements, calls, definitions and assignments.

class Ripper
  def self.sexp(source, _path = "-", line = 1, raise_errors: false)
    Sexp.new(RubyVM::Source.new(source, line)).program
  rescue SyntaxError
    raise if raise_errors
  end

  class Sexp
    BINARY = %i[+ - * / % ** == != === =~ !~ < <= > >= <=> << >> & | ^].freeze

    def initialize(source)
      @source = source
    end

    def program
      tree = @source.tree
      @tokens = Tokenizer.new(@source).tokens
      [:program, statements(tree.statements, 0)]
    end

    private

    def index_at(offset) = @tokens.bsearch_index { it.start >= offset } || @tokens.size
    def leaf(token) = [:"@#{token.event}", @source.slice(token), @source.position(token.start)]
    def token(place) = place && leaf(@tokens[index_at(place.start)])
    def last_token(place) = leaf(@tokens[index_at(place.stop) - 1])
    def all(nodes) = nodes.map { visit(it) }
    def modifier?(node) = node[:statements] && node[:statements].start == node.start

    # A terminator before the first statement leaves an empty one. `after` is where the heading ended.
    def statements(nodes, after = nil, extra = 0)
      return [[:void_stmt]] if nodes.empty?

      semicolons = after ? @tokens[index_at(after)...index_at(nodes[0].start)].count { it.event == :semicolon } : 0
      (semicolons + extra).positive? ? [[:void_stmt], *all(nodes)] : all(nodes)
    end

    def clause(node, after = nil) = statements(node.statements, after&.stop)

    def body(node, after = nil, extra = 0)
      return [:bodystmt, statements(node ? node[:body] : [], after, extra), nil, nil, nil] unless node&.type == :Begin

      otherwise = node[:else_clause]&.then { clause(it, it[:else_keyword_loc]) }
      [:bodystmt, statements(node.statements, after, extra), visit(node[:rescue_clause]), otherwise, visit(node[:ensure_clause])]
    end

    def visit(node)
      case node&.type
      when nil then nil
      when :Call then call(node)
      when :LocalVariableRead, :InstanceVariableRead, :ClassVariableRead, :GlobalVariableRead,
           :ConstantRead, :Nil, :True, :False, :Self, :SourceFile, :SourceLine, :SourceEncoding
        [:var_ref, token(node)]
      when :ItLocalVariableRead then [:vcall, token(node)]
      when :ConstantPath then constant_path(node, :const_path_ref, :top_const_ref)
      when :If, :Unless then conditional(node)
      when :Else then [:else, clause(node, node[:else_keyword_loc])]
      when :While, :Until
        keyword = node.type.downcase
        modifier?(node) ? [:"#{keyword}_mod", visit(node[:predicate]), visit(node.statements[0])] : [keyword, visit(node[:predicate]), clause(node)]
      when :For then [:for, target(node[:index], false), visit(node[:collection]), clause(node)]
      when :Case, :CaseMatch
        [:case, visit(node[:predicate]), node[:conditions].reverse.inject(visit(node[:else_clause])) { |rest, arm| arm(arm, rest) }]
      when :MatchPredicate, :MatchRequired then [:case, visit(node[:value]), [:in, pattern(node[:pattern]), nil, nil]]
      when :And, :Or then [:binary, visit(node[:left]), @source.slice(node[:operator_loc]).to_sym, visit(node[:right])]
      when :Parentheses then [:paren, statements(node.statements(:body), node[:opening_loc].stop)]
      when :Begin then [:begin, body(node, node[:begin_keyword_loc].stop)]
      when :Rescue
        classes = node[:exceptions]
        classes = classes.size == 1 && classes[0].type != :Splat ? all(classes) : (values(classes) if classes.any?)
        [:rescue, classes, node[:reference] && target(node[:reference]), clause(node), visit(node[:subsequent])]
      when :Ensure then [:ensure, clause(node, node[:ensure_keyword_loc])]
      when :RescueModifier then [:rescue_mod, visit(node[:expression]), visit(node[:rescue_expression])]
      when :Return then node[:arguments] ? [:return, command_arguments(node)] : [:return0]
      when :Break, :Next then [node.type.downcase, node[:arguments] ? command_arguments(node) : []]
      when :Redo, :Retry then [node.type.downcase]
      when :Yield
        next_part = node[:lparen_loc] ? [:paren, node[:arguments] ? arguments(node) : []] : (command_arguments(node) if node[:arguments])
        next_part ? [:yield, next_part] : [:yield0]
      when :Super then with_block([:super, node[:lparen_loc] ? parenthesised(node, node[:rparen_loc]) : command_arguments(node)], node)
      when :ForwardingSuper then with_block([:zsuper], node)
      when :Defined
        value = node[:value]
        [:defined, visit(value.type == :Parentheses && value.start == node[:keyword_loc].stop ? value.statements(:body)[0] : value)]
      when :AliasMethod then [:alias, visit(node[:new_name]), visit(node[:old_name])]
      when :AliasGlobalVariable then [:var_alias, token(node[:new_name]), token(node[:old_name])]
      when :Undef then [:undef, all(node[:names])]
      when :PreExecution then [:BEGIN, clause(node)]
      when :PostExecution then [:END, clause(node)]
      when :MatchWrite then visit(node[:call])
      when :ShareableConstant then visit(node[:write])
      when :Def, :Class, :Module, :SingletonClass, :Lambda then definition(node)
      when /Write\z/ then assignment(node)
      else literal(node)
      end
    end

    def constant_path(node, scoped, top) = node[:parent] ? [scoped, visit(node[:parent]), token(node[:name_loc])] : [top, token(node[:name_loc])]

    def conditional(node)
      keyword = @source.slice(node[:if_keyword_loc] || node[:unless_keyword_loc])
      predicate = visit(node[:predicate])
      return [:ifop, predicate, visit(node.statements[0]), visit(node[:subsequent].statements[0])] unless keyword
      return [:"#{keyword}_mod", predicate, visit(node.statements[0])] if modifier?(node)

      [keyword.to_sym, predicate, clause(node, node[:then_keyword_loc]), visit(node[:subsequent] || node[:else_clause])]
    end

    def arm(node, rest) = node.type == :When ? [:when, list(node[:conditions]), clause(node), rest] : [:in, pattern(node[:pattern]), clause(node), rest]

    # Arguments or elements, where a splat wraps all that come before it.
    def list(nodes, star = :args_add_star)
      nodes.inject([]) { |done, node| node.type == :Splat ? [star, done, visit(node[:expression])] : done << visit(node) }
    end

    # Several values without brackets.
    def values(nodes)
      *others, last = nodes
      first = others.empty? ? [] : [:mrhs_new_from_args, list(others)]
      last.type == :Splat ? [:mrhs_add_star, first, visit(last[:expression])] : first << visit(last)
    end

    def block_argument(node) = (node[:block] if node[:block]&.type == :BlockArgument)
    def arguments?(node) = node[:arguments] || block_argument(node)
    def arguments(node) = [:args_add_block, list(node.arguments), block_argument(node) ? visit(node[:block][:expression]) : false]

    def command?(node)
      case node.type
      when :Call then node[:message_loc] && !node[:opening_loc] && arguments?(node) && !node.flag?("ATTRIBUTE_WRITE") && !operator?(node)
      when :Yield, :Super then !node[:lparen_loc] && arguments?(node)
      end
    end

    def operator?(node) = node[:receiver] && !node[:call_operator_loc]
    def command_arguments(node) = node.arguments.size == 1 && command?(node.arguments[0]) ? all(node.arguments) : arguments(node)

    def bracketed(node, closing)
      return unless arguments?(node)

      last = node.arguments.last
      return node.arguments.size == 1 ? [:args_forward] : list(node.arguments) if last&.type == :ForwardingArguments

      has_comma = !block_argument(node) && @tokens[index_at(last.stop)...index_at(closing.start)].any? { it.event == :comma }
      has_comma ? list(node.arguments) : command_arguments(node)
    end

    def parenthesised(node, closing = node[:closing_loc]) = [:arg_paren, bracketed(node, closing)]
    def call_operator(node) = token(node[:call_operator_loc])

    def call(node)
      receiver = visit(node[:receiver])
      message = token(node[:message_loc]) || :call
      if node.flag?("ATTRIBUTE_WRITE")
        *indexes, value = node.arguments
        field = node[:opening_loc] && operator?(node) ? [:aref_field, receiver, ([:args_add_block, list(indexes), false] if indexes.any?)] : [:field, receiver, call_operator(node), message]
        return [:assign, field, assigned(value)]
      end
      return operation(node, receiver) if operator?(node)

      has_block = node[:block]&.type == :Block
      if node[:opening_loc]
        return with_block([:method_add_arg, receiver ? [:call, receiver, call_operator(node), message] : [:fcall, message], parenthesised(node)], node)
      elsif arguments?(node)
        return with_block(receiver ? [:command_call, receiver, call_operator(node), message, command_arguments(node)] : [:command, message, command_arguments(node)], node)
      end
      return with_block([:call, receiver, call_operator(node), message], node) if receiver

      node.flag?("VARIABLE_CALL") && !has_block ? [:vcall, message] : with_block([:method_add_arg, [:fcall, message], []], node)
    end

    def operation(node, receiver)
      return with_block([:aref, receiver, bracketed(node, node[:closing_loc])], node) if node.name == :[]
      return [:binary, receiver, node.name, visit(node.arguments[0])] if BINARY.include?(node.name)
      return [:unary, node.name, receiver] unless @source.slice(node[:message_loc]) == "not"

      [:unary, :not, node[:opening_loc] ? [:paren, receiver] : receiver]
    end

    def with_block(call, node)
      block = node[:block]
      return call unless block&.type == :Block

      heading = block[:parameters] if block[:parameters]&.type == :BlockParameters
      variables = heading && [:block_var, parameters(heading[:parameters]), heading[:locals].any? && heading[:locals].map { token(it) }]
      inside = body(block[:body], (heading || block[:opening_loc]).stop)
      [:method_add_block, call, @source.slice(block[:opening_loc]) == "{" ? [:brace_block, variables, inside[1]] : [:do_block, variables, inside]]
    end

    def definition(node)
      case node.type
      when :Def
        heading = node[:lparen_loc] ? [:paren, parameters(node[:parameters])] : parameters(node[:parameters])
        inside = node[:equal_loc] ? [:bodystmt, visit(node.statements(:body)[0]), nil, nil, nil] : body(node[:body], node[:rparen_loc]&.stop)
        receiver = node[:receiver]&.then { it.type == :Parentheses ? [:paren, visit(it[:body])] : visit(it) }
        [*(receiver ? [:defs, receiver, token(node[:operator_loc])] : [:def]), token(node[:name_loc]), heading, inside]
      when :Class, :Module
        path = node[:constant_path]
        name = path.type == :ConstantRead ? [:const_ref, token(path)] : visit(path)
        inside = body(node[:body], nil, node[:superclass] ? 0 : 1)
        node.type == :Class ? [:class, name, visit(node[:superclass]), inside] : [:module, name, inside]
      when :SingletonClass then [:sclass, visit(node[:expression]), body(node[:body])]
      else
        heading = node[:parameters] if node[:parameters]&.type == :BlockParameters
        list = parameters(heading&.[](:parameters))
        inside = body(node[:body], node[:opening_loc].stop)
        [:lambda, heading&.[](:opening_loc) ? [:paren, list] : list, @source.slice(node[:opening_loc]) == "{" ? inside[1] : inside]
      end
    end

    def parameters(node)
      return [:params, *Array.new(7)] unless node

      fields = %i[requireds optionals rest posts keywords keyword_rest block].map do |field|
        value = node[field]
        value.is_a?(Array) ? (value.map { parameter(it) } if value.any?) : value && parameter(value)
      end
      [:params, *fields]
    end

    def parameter(node)
      case node.type
      when :RequiredParameter then token(node)
      when :MultiTarget then [:mlhs, *targets(node) { parameter(it) }]
      when :OptionalParameter, :OptionalKeywordParameter then [token(node[:name_loc]), visit(node[:value])]
      when :RequiredKeywordParameter then [token(node[:name_loc]), false]
      when :RestParameter then [:rest_param, token(node[:name_loc])]
      when :KeywordRestParameter then [:kwrest_param, token(node[:name_loc])]
      when :BlockParameter then [:blockarg, token(node[:name_loc])]
      when :NoKeywordsParameter then :nil
      when :ImplicitRest then [:excessed_comma]
      else [:args_forward]
      end
    end

    def targets(node, &each)
      rest = [[:rest_param, node[:rest][:expression]&.then(&each)]] if node[:rest]&.type == :Splat
      [*node[:lefts].map(&each), *rest, *node[:rights].map(&each)]
    end

    def target(node, is_nested = true)
      case node.type.to_s
      when /\AMulti/ then targets(node) { target(it) }.then { is_nested || node[:lparen_loc] ? [:mlhs, *it] : it }
      when /\ACall/ then [:field, visit(node[:receiver]), call_operator(node), token(node[:message_loc])]
      when /\AIndex/ then [:aref_field, visit(node[:receiver]), bracketed(node, node[:closing_loc])]
      when /\AConstantPath/ then constant_path(node[:target] || node, :const_path_field, :top_const_field)
      else [:var_field, token(node)]
      end
    end

    def assigned(value) = value.type == :Array && !value[:opening_loc] ? values(value[:elements]) : visit(value)

    def assignment(node)
      return [:massign, target(node, false), assigned(node[:value])] if node.type == :MultiWrite

      operator = token(node[:operator_loc] || node[:binary_operator_loc])
      operator[1] == "=" ? [:assign, target(node), assigned(node[:value])] : [:opassign, target(node), operator, assigned(node[:value])]
    end
  end
end
