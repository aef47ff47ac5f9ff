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
    $stdout.puts "=> #{result.inspect}"
  rescue Interrupt, StandardError, ScriptError, SystemStackError, NoMemoryError => e
    $stderr.write e.full_message
  end

  # The names that can follow `before` and start with `word`. Only a variable or a constant is ever evaluated.
  def __repl_completions(scope, before, word)
    _, receiver, separator = before.match(/((?:::)?(?:[A-Z]\w*::)*[@$]?\w+)(&?\.|::)\z/).to_a
    names =
      if receiver.nil?
        this = scope.receiver
        scope.local_variables + this.instance_variables + this.methods + this.private_methods + global_variables + Object.constants
      elsif scope.eval("defined?(#{receiver})").to_s.match?(/variable|constant|expression|self/)
        object = scope.eval(receiver)
        separator == "::" && object.is_a?(Module) ? object.constants : object.public_methods
      else
        []
      end
    names.map(&:to_s).select { |name| name.start_with?(word) && name.match?(/\A[@$]?[[:alpha:]_]/) }.uniq.sort
  end
end
