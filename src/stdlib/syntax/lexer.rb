# Ripper's tokens, from Prism's.

class Ripper
  STATES = %w[BEG END ENDARG ENDFN ARG CMDARG MID FNAME DOT CLASS LABEL LABELED FITEM].freeze
  STATES.each_with_index { |name, bit| const_set("EXPR_#{name}", 1 << bit) }
  EXPR_NONE = 0
  EXPR_VALUE = EXPR_BEG
  EXPR_BEG_ANY = EXPR_BEG | EXPR_MID | EXPR_CLASS
  EXPR_ARG_ANY = EXPR_ARG | EXPR_CMDARG
  EXPR_END_ANY = EXPR_END | EXPR_ENDARG | EXPR_ENDFN

  def self.lex_state_name(state) = state.zero? ? "NONE" : STATES.select.with_index { |_, bit| state[bit] == 1 }.join("|")
  def self.tokenize(source, _path = "-", line = 1, **) = lex(source, nil, line, **).map { it[2] }

  def self.lex(source, _path = "-", line = 1, raise_errors: false)
    source = RubyVM::Source.new(source, line)
    source.tree if raise_errors
    Tokenizer.new(source).tokens.map do |token|
      [source.position(token.start), :"on_#{token.event}", source.slice(token), Lexer::State.new(token.state)]
    end
  end

  def self.new(*) = raise(NotImplementedError, "Ripper's event interface is not supported; use .lex or .sexp")

  class Tokenizer
    # `after` is the state for the space that follows, where the parser has changed it by then.
    Token = Struct.new(:event, :start, :stop, :state, :after)

    # Any kind that is neither here nor a keyword is an operator.
    EVENTS = {
      lbrace: %i[BRACE_LEFT BRACE_LEFT_ARGUMENT BRACE_LEFT_HASH], rbrace: %i[BRACE_RIGHT], tlambeg: %i[LAMBDA_BEGIN],
      lbracket: %i[BRACKET_LEFT BRACKET_LEFT_ARRAY], rbracket: %i[BRACKET_RIGHT], tlambda: %i[MINUS_GREATER],
      lparen: %i[PARENTHESIS_LEFT PARENTHESIS_LEFT_GROUPING PARENTHESIS_LEFT_PARENTHESES], rparen: %i[PARENTHESIS_RIGHT],
      comma: %i[COMMA], semicolon: %i[SEMICOLON], period: %i[DOT], comment: %i[COMMENT], __end__: %i[__END__],
      nl: %i[NEWLINE NEWLINE_TERMINATOR], ignored_nl: %i[IGNORED_NEWLINE], backtick: %i[BACKTICK PERCENT_LOWER_X XSTRING_BEGIN],
      embdoc_beg: %i[EMBDOC_BEGIN], embdoc: %i[EMBDOC_LINE], embdoc_end: %i[EMBDOC_END],
      embexpr_beg: %i[EMBEXPR_BEGIN], embexpr_end: %i[EMBEXPR_END], embvar: %i[EMBVAR],
      ident: %i[IDENTIFIER METHOD_NAME], const: %i[CONSTANT], label: %i[LABEL], label_end: %i[LABEL_END],
      ivar: %i[INSTANCE_VARIABLE], cvar: %i[CLASS_VARIABLE], gvar: %i[GLOBAL_VARIABLE],
      backref: %i[BACK_REFERENCE NUMBERED_REFERENCE], CHAR: %i[CHARACTER_LITERAL], int: %i[INTEGER], float: %i[FLOAT],
      rational: %i[INTEGER_RATIONAL FLOAT_RATIONAL],
      imaginary: %i[INTEGER_IMAGINARY FLOAT_IMAGINARY INTEGER_RATIONAL_IMAGINARY FLOAT_RATIONAL_IMAGINARY],
      heredoc_beg: %i[HEREDOC_START], heredoc_end: %i[HEREDOC_END], regexp_beg: %i[REGEXP_BEGIN], regexp_end: %i[REGEXP_END],
      tstring_beg: %i[STRING_BEGIN], tstring_content: %i[STRING_CONTENT], tstring_end: %i[STRING_END], symbeg: %i[SYMBOL_BEGIN],
      qsymbols_beg: %i[PERCENT_LOWER_I], symbols_beg: %i[PERCENT_UPPER_I], qwords_beg: %i[PERCENT_LOWER_W],
      words_beg: %i[PERCENT_UPPER_W], words_sep: %i[WORDS_SEP]
    }.flat_map { |event, kinds| kinds.product([event]) }.to_h.freeze

    # What can be the name of a method.
    NAMES = %i[ident const kw op backtick].freeze

    Heredoc = Struct.new(:dedents, :contents, :depth, :state)

    def initialize(source)
      @source = source
      @bytes = source.text.b
    end

    # In the order of the source, with nothing between them.
    def tokens
      @tokens = []
      @heredocs = []
      @previous = nil
      @openings = []
      @in_heading = false
      RubyVM::Source.tokens(@source.text).each { |kind, start, stop, state| add(kind, start, stop, state) if start < stop && kind != :EOF }
      with_spaces(@tokens.select { it.start < it.stop }.uniq(&:start).sort_by(&:start))
    end

    private

    def add(kind, start, stop, state)
      token = Token.new(EVENTS[kind] || (kind.start_with?("KEYWORD_") ? :kw : :op), start, [stop, @bytes.size].min, state)
      last = @tokens.last
      heredoc = @heredocs.last
      case token.event
      when :comment then token.stop += @bytes.byteslice(token.stop, 2)[/\A\r?\n/].to_s.size unless @bytes[stop - 1] == "\n"
      when :nl, :ignored_nl then return last.after = (EXPR_BEG if token.event == :nl) if last&.event == :comment && last.stop >= stop
      when :__end__ then token.stop = @bytes.index("\n", start)&.succ || stop
      when :heredoc_beg then @heredocs << Heredoc.new(@bytes[start + 2] == "~", [], 0, state)
      when :heredoc_end then end_heredoc(token, @heredocs.pop)
      when :embexpr_beg
        heredoc&.depth += 1
        token.after = EXPR_BEG
      when :embexpr_end then heredoc&.depth -= 1
      when :words_sep then return @tokens.concat(lines(token))
      when :regexp_beg, :lparen then @openings << [state, @in_heading]
      when :regexp_end then token.state, token.after = @openings.pop&.first || state, state
      when :rparen then token.after = (EXPR_BEG if @openings.pop&.last)
      when :ident, :kw, :const, :ivar, :cvar, :gvar, :op then token.state, token.after = name_state(token), EXPR_END if @previous == :SYMBOL_BEGIN
      when :tstring_content
        return @tokens.concat(lines(token).each { heredoc.contents << it }) if heredoc&.dedents && heredoc.depth.zero?
        return last.stop = stop if last.event == :tstring_content && last.stop == start
      end
      heredoc.contents << token if heredoc && (token.event == :embvar || token.event == :embexpr_beg && heredoc.depth == 1)
      token.state = EXPR_ARG if token.event == :ident && token.state == EXPR_ENDFN && parameter_follows?(last)
      token.after = state_after_name(token, last) || token.after
      @tokens << token
    ensure
      @in_heading = kind == :KEYWORD_DEF && @previous != :SYMBOL_BEGIN || @in_heading && (NAMES.include?(token.event) || token.event == :period)
      @previous = kind
    end

    def end_heredoc(token, heredoc)
      token.state, token.after = heredoc&.state || token.state, EXPR_BEG
      dedent(heredoc)
    end

    def state_after_name(token, last)
      return unless NAMES.include?(token.event)
      return EXPR_FNAME | EXPR_FITEM if @tokens[last&.event == :symbeg ? -2 : -1]&.then { it.event == :kw && @source.slice(it) == "alias" && it.state != EXPR_ENDFN }

      token.state | EXPR_LABEL if @in_heading && (last.event == :period || token.event == :ident && @previous != :KEYWORD_DEF)
    end

    def name_state(token) = token.event == :op ? token.state : EXPR_ENDFN

    def parameter_follows?(last) = last && !%i[kw period symbeg].include?(last.event)

    def lines(token)
      start = token.start
      @bytes.byteslice(start, token.stop - start).lines.map { Token.new(token.event, start, start += it.bytesize, token.state) }
    end

    # Splits off the indentation that `<<~` removes.
    def dedent(heredoc)
      return unless heredoc&.dedents

      starts = heredoc.contents.select { @bytes[it.start - 1] == "\n" }
      indents = starts.map { @bytes.byteslice(it.start, it.stop - it.start) }.grep_v(/\A[ \t]*\r?\n\z/).map { it[/\A[ \t]*/] }
      width = indents.map { |indent| indent.each_char.inject(0) { |column, blank| advance(column, blank) } }.min || 0
      starts.each do |token|
        start = token.start
        column = 0
        while token.start < token.stop && " \t".include?(@bytes[token.start])
          break if (column = advance(column, @bytes[token.start])) > width

          token.start += 1
        end
        @tokens << Token.new(:ignored_sp, start, token.start, token.state)
      end
    end

    def advance(column, blank) = blank == "\t" ? (column / 8 + 1) * 8 : column + 1

    def with_spaces(tokens)
      offset = @bytes.start_with?("\xEF\xBB\xBF".b) ? 3 : 0
      state = EXPR_BEG
      ending = Token.new(nil, tokens.last&.event == :__end__ ? 0 : @bytes.size, 0, 0)
      # The lexer looks past comment lines for a leading dot before it ends a statement, and so stays in this state.
      undecided = nil
      (tokens << ending).each_with_object([]) do |token, all|
        undecided = nil unless token.event == :comment
        shown = undecided || state
        if token.start > offset
          @bytes.byteslice(offset, token.start - offset).scan(/\\\r?\n|[^\\]+|\\/) { all << Token.new(:sp, offset, offset += it.size, shown) }
        end
        token.state = shown if token.event == :comment || token.event == :embexpr_end
        all << token if token.event
        offset = [offset, token.stop].max
        undecided = shown if token.event == :nl || token.event == :comment
        state = token.after || (token.event == :comment ? state : token.state)
      end
    end
  end
end
