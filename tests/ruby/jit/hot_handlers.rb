# Handlers that compiled code branches to behave as the interpreter's do, also for what they have not met before.
class Odd < StandardError; end

def check(number)
  raise Odd, "odd" if number.odd?
  raise IndexError, "late" if number == 7000

  throw :out, number if number == 7002
  number
end

def guarded(number, log)
  before = number
  before = check(number) + 1
rescue Odd => e
  log[$!.equal?(e)] += before
  0
ensure
  log[$!.class] += 1
end

log = Hash.new(0)
total = 8000.times.sum do |number|
  catch(:out) { guarded(number, log) }
rescue IndexError
  -1
end
p total, log, $!
# prints: 15992997
# prints: {NilClass => 7999, true => 16000000, IndexError => 1}
# prints: nil

attempts = 0
8000.times do |number|
  tries = 0
  begin
    attempts += 1
    Integer((tries += 1) < 3 ? "x" : number.to_s)
  rescue ArgumentError
    retry
  end
end
p attempts # prints: 24000

# `instance_exec` through a Method object is never inlined, so these jumps cross units.
RUNNER = Object.new.method(:instance_exec)

def early(number)
  found = RUNNER.call { break 1 if number % 3 == 0; return 10 if number % 3 == 1; 100 }
  found + 1000
ensure
  $ensured += 1
end

$ensured = 0
p (0...9000).sum { |number| early(number) }, $ensured
# prints: 6333000
# prints: 9000
