# RubyVM::InstructionSequence compiles, runs and describes code.
sequence = RubyVM::InstructionSequence.compile("def twice(n) = [n].map { it * 2 }\ntwice(__LINE__)", "made.rb", nil, 20)
p sequence.eval  # prints: [42]
p [sequence.label, sequence.path]  # prints: ["<compiled>", "made.rb"]
method_body = RubyVM::InstructionSequence.of(method(:twice))
p [method_body.label, method_body.first_lineno]  # prints: ["twice", 20]
children = []
method_body.each_child { children << [it.label, it.base_label] }
p children  # prints: [["block in twice", "twice"]]
p RubyVM::InstructionSequence.of(1.method(:+))  # prints: nil
