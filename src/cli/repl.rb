# The loop of the interactive prompt, and its completions.

class Object
  private

  def __repl(scope)
    line = 1
    scope.local_variable_set(:_, nil)
    while (statement = Primitive.repl_read(scope))
      __repl_evaluate(scope, statement, line) unless statement.strip.empty?
      line += statement.count("\n") + 1
    end
  end

  def __repl_evaluate(scope, statement, line)
    result = scope.eval(statement, "(repl)", line)
    scope.local_variable_set(:_, result)
    can_inspect = Kernel.instance_method(:respond_to?).bind_call(result, :inspect)
    $stdout.puts "=> #{can_inspect ? result.inspect : Kernel.instance_method(:to_s).bind_call(result)}"
  rescue Exception => e # rubocop:disable Lint/RescueException
    raise if SystemExit === e || SignalException === e && !(Interrupt === e)

    $stderr.write e.full_message
  end

  # The names that can follow `before` and start with `word`. Only a variable or a constant is ever evaluated.
  def __repl_completions(scope, before, word)
    _, receiver, separator = before.match(/\A(.*?[^.])(&?\.|::)\s*\z/m).to_a
    names =
      if receiver.nil?
        this = scope.receiver
        keywords = %w[begin break case class def defined? else elsif end ensure false module nil rescue return self true unless until when while yield]
        scope.local_variables + this.instance_variables + this.methods + this.private_methods + global_variables + Object.constants + keywords
      elsif (literal = __repl_literal_class(receiver))
        literal.public_instance_methods
      elsif (name = receiver[/(?<![\w.@$:])(?:(?:::)?(?:[A-Z]\w*::)*|@|\$)\w+\z/]) && scope.eval("defined?(#{name})").to_s.match?(/variable|constant|expression|self|nil/)
        object = scope.eval(name)
        (separator == "::" && Module === object ? object.constants : []) + Kernel.instance_method(:public_methods).bind_call(object)
      else
        []
      end
    names.map(&:to_s).select { |found| found.start_with?(word) && found.match?(/\A[@$]?[[:alpha:]_]/) }.uniq.sort
  end

  # The class of the literal that the text ends with, as far as its last characters tell.
  def __repl_literal_class(text)
    case text
    when /(?<![\w:]):(?:\w+[?!]?|"[^"]*")\z/ then Symbol
    when /["'`]\z/ then String
    when %r{/.*/[imxo]*\z} then Regexp
    when /(?:%[wi]|(?<![\w)\]]))(?<list>\[(?:[^\[\]]|\g<list>)*\])\z/ then Array
    when /(?:\A|[=(,\[])\s*(?<pairs>\{(?:[^{}]|\g<pairs>)*\})\z/ then Hash
    when /(?<![\w)])\([^()]*\.\.[^()]*\)\z/ then Range
    when /(?<![\w.])\d[\d_]*\.\d[\d_]*\z/ then Float
    when /(?<![\w.$])\d[\d_]*\z/ then Integer
    end
  end
end
