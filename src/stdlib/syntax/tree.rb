# RubyVM::AbstractSyntaxTree's nodes, from Prism's: statements, calls, definitions and assignments.

class RubyVM::AbstractSyntaxTree::Translation
  Stretch = Struct.new(:start, :stop)
  VARIABLES = {
    "InstanceVariable" => %i[IVAR IASGN], "ClassVariable" => %i[CVAR CVASGN], "GlobalVariable" => %i[GVAR GASGN],
    "Constant" => %i[CONST CDECL]
  }.freeze

  TAILS = { BLOCK: [-1], IF: [1, 2], UNLESS: [1, 2], CASE: [1], WHEN: [1, 2], ENSURE: [0], RESCUE: [0] }.freeze

  def initialize(source)
    @source = source
    # For each scope around the current node, whether it is a block.
    @blocks = [false]
  end

  def program
    tree = @source.tree
    whole = Stretch.new(0, @source.text.b.index(/[^ \t]|\z/, tree.stop))
    node(:SCOPE, whole, names(tree[:locals]), nil, body(tree[:statements]))
  end

  private

  def node(type, place, *children) = RubyVM::AbstractSyntaxTree::Node.new(@source, type, place.start, place.stop, children)
  def span(first, last) = Stretch.new(first.start, last.stop)
  def names(texts) = texts.map { it.codepoints.pack("C*").force_encoding("UTF-8").to_sym }
  def all(nodes) = nodes.map { visit(it) }
  def list(nodes, place = nil) = (node(:LIST, place || span(nodes[0], nodes[-1]), *nodes, nil) if nodes.any?)
  def clause(parent) = body(parent&.[](:statements))
  def branch(parent) = clause(parent) || node(:BEGIN, parent, nil)
  def or_nil(value, place) = value || node(:NIL, place)

  def body(parent)
    return visit(parent) unless parent&.type == :Statements

    nodes = all(parent[:body]).map { (it.children[0] if it.type == :BEGIN) || it }
    nodes.size > 1 ? node(:BLOCK, parent, *nodes.flat_map { it.type == :BLOCK ? it.children : it }) : nodes[0]
  end

  def visit(prism)
    case prism&.type
    when nil then nil
    when :Call then with_block(call(prism), prism)
    when :LocalVariableRead, :ItLocalVariableRead then node(@blocks.last ? :DVAR : :LVAR, prism, prism.name || :"<it>")
    when :InstanceVariableRead, :ClassVariableRead, :GlobalVariableRead, :ConstantRead then read(prism)
    when :BackReferenceRead then node(:BACK_REF, prism, prism.name)
    when :NumberedReferenceRead then node(:NTH_REF, prism, :"$#{prism[:number]}")
    when :ConstantPath then prism[:parent] ? node(:COLON2, prism, visit(prism[:parent]), prism.name) : node(:COLON3, prism, prism.name)
    when :If then node(:IF, prism, visit(prism[:predicate]), branch(prism), prism[:subsequent]&.then { visit(it) || branch(it) })
    when :Unless then node(:UNLESS, prism, visit(prism[:predicate]), clause(prism), visit(prism[:else_clause]))
    when :Else then clause(prism)
    when :While, :Until
      inside = branch(prism)
      node(prism.type.upcase, prism, visit(prism[:predicate]), inside, !prism.flag?("BEGIN_MODIFIER"))
    when :For then for_loop(prism)
    when :Case then node(prism[:predicate] ? :CASE : :CASE2, prism, visit(prism[:predicate]), arms(prism))
    when :CaseMatch then node(:CASE3, prism, visit(prism[:predicate]), arms(prism))
    when :MatchRequired, :MatchPredicate
      outcomes = prism.type == :MatchRequired ? [nil, nil] : [node(:TRUE, prism), node(:FALSE, prism)]
      node(:CASE3, prism, visit(prism[:value]), node(:IN, prism[:pattern], pattern(prism[:pattern]), *outcomes))
    when :And, :Or
      type = prism.type.upcase
      node(type, prism, *all([prism[:left], prism[:right]]).flat_map { it.type == type ? it.children : it })
    when :Parentheses then prism[:body] ? node(:BLOCK, prism, body(prism[:body])) : node(:NIL, prism)
    when :Begin then prism[:begin_keyword_loc] ? node(:BEGIN, prism, handlers(prism)) : handlers(prism)
    when :RescueModifier
      handler = node(:RESBODY, span(prism[:keyword_loc], prism), nil, nil, visit(prism[:rescue_expression]), nil)
      node(:RESCUE, prism, visit(prism[:expression]), handler, nil)
    when :Return, :Break, :Next
      values = prism.arguments
      node(prism.type.upcase, prism, values.size == 1 && values[0].type != :Splat ? visit(values[0]) : arguments(values))
    when :Redo, :Retry, :Nil, :True, :False, :Self then node(prism.type.upcase, prism)
    when :Yield then node(:YIELD, prism, arguments(prism.arguments))
    when :Super then with_block(node(:SUPER, prism, call_arguments(prism)), prism)
    when :ForwardingSuper then with_block(node(:ZSUPER, prism), prism)
    when :Defined then node(:DEFINED, prism, visit(prism[:value]))
    when :AliasMethod then node(:ALIAS, prism, visit(prism[:new_name]), visit(prism[:old_name]))
    when :AliasGlobalVariable then node(:VALIAS, prism, prism[:new_name].name, prism[:old_name].name)
    when :Undef then node(:UNDEF, prism, all(prism[:names]))
    when :PreExecution then node(:BEGIN, prism, clause(prism))
    when :PostExecution then node(:POSTEXE, prism, node(:SCOPE, prism, [], nil, clause(prism)))
    when :MatchWrite then named_captures(prism)
    when :ShareableConstant then visit(prism[:write])
    when :Def, :Class, :Module, :SingletonClass, :Lambda then definition(prism)
    when /Write\z/ then assignment(prism)
    else literal(prism)
    end
  end

  def kinds(prism) = VARIABLES[prism.type[/\A(\w+Variable|Constant)/]] || (@blocks.last ? %i[DVAR DASGN] : %i[LVAR LASGN])
  def read(prism) = node(kinds(prism)[0], prism[:name_loc] || prism, prism.name)

  def arms(prism)
    prism[:conditions].reverse.inject(visit(prism[:else_clause])) do |rest, arm|
      test = arm.type == :When ? arguments(arm[:conditions]) : pattern(arm[:pattern])
      node(arm.type.upcase, span(arm, rest || arm), test, branch(arm), rest)
    end
  end

  def handlers(prism)
    inside = clause(prism)
    inside = node(:RESCUE, prism, inside, rescue_clause(prism[:rescue_clause]), visit(prism[:else_clause])) if prism[:rescue_clause]
    prism[:ensure_clause] ? node(:ENSURE, prism, inside, clause(prism[:ensure_clause])) : inside
  end

  def rescue_clause(prism)
    return unless prism

    capture = prism[:reference]&.then { target(it, node(:ERRINFO, it)) }
    node(:RESBODY, prism, arguments(prism[:exceptions]), capture, branch(prism), rescue_clause(prism[:subsequent]))
  end

  def arguments(nodes, place = nil)
    return if nodes.empty?

    at = nodes.rindex { it.type == :Splat } or return list(all(nodes), place)
    whole = place || span(nodes[0], nodes[-1])
    spread = visit(nodes[at][:expression]) || node(:LVAR, nodes[at], :*)
    head = at.zero? ? node(:SPLAT, nodes[at], spread) : node(:ARGSCAT, whole, arguments(nodes[...at]), spread)
    later = all(nodes[at + 1..])
    return head if later.empty?

    later.size == 1 ? node(:ARGSPUSH, whole, head, later[0]) : node(:ARGSCAT, whole, head, list(later))
  end

  def call_arguments(prism)
    *leading, last = prism.arguments
    if last&.type == :ForwardingArguments
      rest = node(:LVAR, last, :*)
      spread = leading.empty? ? node(:SPLAT, last, rest) : node(:ARGSCAT, last, arguments(leading), rest)
      spread = node(:ARGSPUSH, last, spread, node(:HASH, last, node(:LIST, last, nil, node(:LVAR, last, :**), nil)))
      return node(:BLOCK_PASS, last, spread, node(:LVAR, last, :&))
    end
    block = prism[:block]
    values = arguments(prism.arguments)
    block&.type == :BlockArgument ? node(:BLOCK_PASS, span(values || block, block), values, visit(block[:expression]) || node(:LVAR, block, :&)) : values
  end

  def call(prism)
    receiver = visit(prism[:receiver])
    place = prism[:block]&.type == :Block ? span(prism, prism[:closing_loc] || prism[:arguments] || prism[:message_loc]) : prism
    values = call_arguments(prism)
    return prism.flag?("VARIABLE_CALL") ? node(:VCALL, place, prism.name) : node(:FCALL, place, prism.name, values) unless receiver
    return node(:ATTRASGN, place, receiver, prism.name, values) if prism.flag?("ATTRIBUTE_WRITE")
    return node(prism.flag?("SAFE_NAVIGATION") ? :QCALL : :CALL, place, receiver, prism.name, values) if prism[:call_operator_loc] || prism.name == :[]
    return node(:OPCALL, place, receiver, prism.name, values) unless prism.name == :=~

    other = values.children[0]
    return node(:MATCH2, place, receiver, other) if %i[REGX DREGX ONCE].include?(receiver.type)

    other.type == :DREGX ? node(:MATCH3, place, other, receiver) : node(:CALL, place, receiver, :=~, values)
  end

  def named_captures(prism)
    captures = prism[:targets].map { target(it, node(:SYM, it, it.name)) }
    node(:MATCH2, prism, *visit(prism[:call]).children, node(:BLOCK, prism, *captures))
  end

  def with_block(call, prism) = prism[:block]&.type == :Block ? node(:ITER, prism, call, scope(prism[:block], true)) : call

  def for_loop(prism)
    variable = prism[:index]
    first = target(variable, node(:DVAR, variable, nil))
    heading = node(:ARGS, variable, variable.type == :MultiTarget ? 0 : 1, first, nil, nil, 0, nil, nil, nil, nil, nil)
    node(:FOR, prism, visit(prism[:collection]), node(:SCOPE, prism, [nil], heading, clause(prism)))
  end

  def definition(prism)
    case prism.type
    when :Def then prism[:receiver] ? node(:DEFS, prism, visit(prism[:receiver]), prism.name, scope(prism)) : node(:DEFN, prism, prism.name, scope(prism))
    when :Lambda then node(:LAMBDA, prism, scope(prism, true))
    when :SingletonClass then node(:SCLASS, prism, visit(prism[:expression]), scope(prism))
    else
      path = prism[:constant_path]
      name = path.type == :ConstantRead ? node(:COLON2, path, nil, path.name) : visit(path)
      prism.type == :Class ? node(:CLASS, prism, name, visit(prism[:superclass]), scope(prism)) : node(:MODULE, prism, name, scope(prism))
    end
  end

  def scope(prism, is_block = false)
    @blocks << is_block
    list = prism[:parameters]
    list = list[:parameters] if list&.type == :BlockParameters
    heading = parameters(list, prism) if list || prism.type == :Def || prism.type == :Lambda
    table = list&.type == :Parameters ? parameter_names(list) : (list&.type == :ItParameters ? [:"<it>"] : [])
    inside = body(prism[:body]) || (node(:BEGIN, prism, nil) if is_block)
    node(:SCOPE, prism, table + (names(prism[:locals]) - table), heading, prism.type == :Def ? without_last_nil(inside) : inside)
  ensure
    @blocks.pop
  end

  # The parser drops a `nil` that a method would have given anyway.
  def without_last_nil(tree)
    return if tree&.type == :NIL || tree&.type == :BEGIN && !tree.children[0]

    TAILS[tree&.type]&.each { tree.children[it] = without_last_nil(tree.children[it]) }
    tree
  end

  def parameter_names(list)
    required, optional = list[:keywords].partition { it.type == :RequiredKeywordParameter }
    return [*(list[:requireds] + list[:optionals]).map(&:name), :*, :**, :&, :"..."] if list[:keyword_rest]&.type == :ForwardingParameter

    rest = list[:rest].name || :* if list[:rest]&.type == :RestParameter
    keyword_rest = list[:keyword_rest].name || :** if list[:keyword_rest]&.type == :KeywordRestParameter
    [*(list[:requireds] + list[:optionals]).map(&:name), *rest, *list[:posts].map(&:name), *(required + optional).map(&:name),
     *([nil] if list[:keywords].any?), *keyword_rest, *list[:block]&.then { it.name || :& }]
  end

  def parameters(list, owner)
    unless list&.type == :Parameters
      count = list ? list[:maximum] || 1 : 0
      return node(:ARGS, span(owner, owner[:rparen_loc] || owner[:name_loc] || owner), count, nil, nil, nil, 0, nil, nil, nil, nil, nil)
    end
    assign = @blocks.last ? :DASGN : :LASGN
    chain = lambda do |type, nodes|
      nodes.reverse.inject(nil) do |rest, parameter|
        default = visit(parameter[:value]) || :NODE_SPECIAL_REQUIRED_KEYWORD
        node(type, span(parameter, rest || parameter), node(assign, parameter, parameter.name, default), rest)
      end
    end
    nested = lambda do |nodes|
      unpacked = nodes.select { it.type == :MultiTarget }.map { target(it, node(@blocks.last ? :DVAR : :LVAR, it, nil)) }
      unpacked.size > 1 ? node(:BLOCK, list, *unpacked) : unpacked[0]
    end
    keywords = list[:keywords]
    extra = list[:keyword_rest]
    forwards = extra&.type == :ForwardingParameter
    rest = list[:rest]&.then { it.type == :ImplicitRest ? :NODE_SPECIAL_EXCESSIVE_COMMA : it.name || :* }
    keyword_rest = node(:DVAR, extra || span(keywords[0], keywords[-1]), extra && (extra.name || :**)) if extra || keywords.any?
    keyword_fields = extra&.type == :NoKeywordsParameter ? [false, false] : [chain.call(:KW_ARG, keywords), keyword_rest]
    node(:ARGS, list, list[:requireds].size, nested.call(list[:requireds]), chain.call(:OPT_ARG, list[:optionals]), list[:posts][0]&.name,
         list[:posts].size, nested.call(list[:posts]), forwards ? :* : rest, *keyword_fields, forwards ? :& : list[:block]&.then { it.name || :& })
  end

  def target(prism, value = nil)
    case prism.type.to_s
    when /\AMulti/
      rest = prism[:rest] if prism[:rest]&.type == :Splat
      rest &&= rest[:expression] ? target(rest[:expression]) : :NODE_SPECIAL_NO_NAME_REST
      rest = node(:POSTARG, prism, rest, list(prism[:rights].map { target(it) })) if prism[:rights].any?
      node(:MASGN, prism, value, list(prism[:lefts].map { target(it) }), rest)
    when /\ACall/ then node(:ATTRASGN, prism, visit(prism[:receiver]), prism.name, value && list([value]))
    when /\AIndex/ then node(:ATTRASGN, prism, visit(prism[:receiver]), :[]=, arguments(prism.arguments))
    when /\AConstantPath/ then (prism[:target] || prism).then { node(:CDECL, prism, node(:COLON2, it, visit(it[:parent]), it.name), it.name, value) }
    when "RequiredParameter" then node(@blocks.last ? :DASGN : :LASGN, prism, prism.name, nil)
    else node(kinds(prism)[1], prism, prism.name, value)
    end
  end

  def assignment(prism)
    value = visit(prism[:value])
    operator = prism.symbol(:binary_operator) || @source.slice(prism[:operator_loc]).chop.to_sym
    return target(prism, value) if operator.empty?

    case prism.type.to_s
    when /\ACall/ then node(:OP_ASGN2, prism, visit(prism[:receiver]), prism.flag?("SAFE_NAVIGATION"), prism.symbol(:read_name), operator, value)
    when /\AIndex/ then node(:OP_ASGN1, prism, visit(prism[:receiver]), operator, arguments(prism.arguments), value)
    when /\AConstantPath/ then node(:OP_CDECL, prism, visit(prism[:target]), operator, value)
    when /(Or|And)Write/ then node(:"OP_ASGN_#{$1.upcase}", prism, read(prism), operator, target(prism, value))
    else target(prism, node(:CALL, prism, read(prism), operator, list([value])))
    end
  end
end
