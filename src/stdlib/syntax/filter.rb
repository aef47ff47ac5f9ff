# Ripper::Lexer and Ripper::Filter: the tokens as objects, and as calls.

class Ripper
  class Lexer
    State = Struct.new(:to_int) do
      alias_method :to_i, :to_int
      def to_s = Ripper.lex_state_name(to_int)
      def inspect = to_s
      def pretty_print(printer) = printer.text(to_s)
      def ==(other) = other.respond_to?(:to_int) && to_int == other.to_int
      def &(other) = self.class.new(to_int & other)
      def |(other) = self.class.new(to_int | other)
      def allbits?(bits) = to_int.allbits?(bits)
      def anybits?(bits) = to_int.anybits?(bits)
      def nobits?(bits) = to_int.nobits?(bits)
    end

    Elem = Struct.new(:pos, :event, :tok, :state, :message) do
      def to_a = [pos, event, tok, state]
    end

    def initialize(source, _path = "-", line = 1)
      @source, @line = source, line || 1
    end

    def lex(...) = Ripper.lex(@source, nil, @line, ...)
    def tokenize(...) = lex(...).map { _1[2] }
    def parse(...) = lex(...).map { Elem.new(*_1) }
    alias scan parse
  end

  class Filter
    attr_reader :filename, :lineno, :column, :state

    def initialize(source, filename = "-", line = 1)
      @lexer, @filename = Lexer.new(source, filename, line), filename
    end

    def parse(data = nil)
      @lexer.lex.each do |(line, column), event, text, state|
        @lineno, @column, @state = line, column, state
        data = respond_to?(event, true) ? __send__(event, text, data) : on_default(event, text, data)
      end
      data
    end

    private def on_default(_event, _text, data) = data
  end
end
