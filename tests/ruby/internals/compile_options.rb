# With optimisation off, operators are plain calls and operands are spelled out. The program does the same.
ISeq = RubyVM::InstructionSequence
def names(iseq) = iseq.disasm.scan(/^\d{4} (\S+)/).join(" ")

puts names(ISeq.compile("a = 1; a + 0", nil, nil, 1, nil))
puts names(ISeq.compile("a = 1; a + 0", nil, nil, 1, { specialized_instruction: false }))
puts names(ISeq.compile("a = 1; a + 0", nil, nil, 1, { operands_unification: false }))
puts ISeq.compile("a = 1; 2.times { p a + 0 }", nil, nil, 1, false).disasm

source = <<~RUBY
  pair = Struct.new(:low, :high)
  (1..300).sum do |n|
    bounds = pair.new([n, 7].min, [n, 7].max)
    case n % 3
    when 0 then bounds.low * 2
    when 1 then !bounds.nil? && [1, 4].include?(n) ? 1.5 : -1
    else "ab".freeze.size + [bounds.high][0]
    end
  end
RUBY
p [true, false].map { ISeq.compile(source, nil, nil, 1, it).eval }
p ISeq.compile("'a'", nil, nil, 1, { frozen_string_literal: true }).eval.frozen?
p ISeq.compile_file(__FILE__, false).disasm.match?(/^\d+ opt_(plus|send)/), ISeq.compile_file(__FILE__).disasm.match?(/^\d+ opt_send/)

ISeq.compile_option = false
p ISeq.compile_option[:specialized_instruction], names(ISeq.compile("2 + 3"))
begin
  ISeq.compile("1", nil, nil, 1, 3)
rescue TypeError => error
  puts error.message
end
