# The bytecode of Ruby programs.

class RubyVM
  class InstructionSequence
    class << self
      def compile_option = (@options || __options(true)).dup

      # For `compile` and `compile_file`. Files that are loaded are always optimised.
      def compile_option=(options)
        @options = __options(options || false)
      end

      def __options(given)
        switches = %i[peephole_optimization specialized_instruction operands_unification]
        case given
        when nil then compile_option
        when true, false then switches.to_h { [it, given] }.merge(inline_const_cache: true, frozen_string_literal: nil)
        when ::Hash
          missing = %i[tailcall_optimization debug_frozen_string_literal].find { given[it] }
          raise NotImplementedError, "the compile option #{missing} is not supported" if missing

          compile_option.merge(given.slice(*switches, :frozen_string_literal))
        else raise TypeError, "Compile option must be Hash/true/false/nil"
        end
      end

      def compile(source, file = nil, path = nil, line = 1, options = nil)
        source = source.read if Primitive.is_a(source, ::IO)
        Primitive.compile_iseq(source, file || "<compiled>", path, line || 1, "<compiled>", __options(options))
      end
      alias new compile
      alias compile_prism compile

      def compile_file(file, options = nil)
        file = ::File.path(file)
        source = ::File.read(file, encoding: "UTF-8")
        Primitive.compile_iseq(source, file, ::File.realpath(file), 1, "<main>", __options(options))
      end
      alias compile_file_prism compile_file

      def disasm(body) = of(body)&.disasm
      alias disassemble disasm
    end

    def each_child(&)
      Primitive.iseq_children(self).each(&)
      self
    end

    def base_label = label.sub(/\Ablock (?:\(\d+ levels\) )?in /, "")
    def inspect = "<RubyVM::InstructionSequence:#{label}@#{path}:#{first_lineno}>"
  end
end
