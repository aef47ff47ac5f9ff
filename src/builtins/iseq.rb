# The bytecode of Ruby programs.

class RubyVM
  class InstructionSequence
    # Accepts the switches that only tune CRuby's optimiser, since they change no result.
    def self.compile_option=(options)
      tuning = %i[inline_const_cache peephole_optimization specialized_instruction operands_unification instructions_unification]
      others = options.select { |_, setting| setting }.keys - tuning
      raise NotImplementedError, "the compile option #{others.first} is not supported" unless others.empty?
    end

    class << self
      def compile(source, file = nil, path = nil, line = 1, _options = nil)
        source = source.read if Primitive.is_a(source, ::IO)
        Primitive.compile_iseq(source, file || "<compiled>", path, line || 1, "<compiled>")
      end
      alias new compile
      alias compile_prism compile

      def compile_file(file, _options = nil)
        file = ::File.path(file)
        Primitive.compile_iseq(::File.read(file, encoding: "UTF-8"), file, ::File.realpath(file), 1, "<main>")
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
