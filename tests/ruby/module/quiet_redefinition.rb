# Neither a method that has an alias, nor a block that a namesake may be meant for, gets a warning.
$VERBOSE = true
$stderr = $stdout
class Quiet
  def first = 1
  alias first first
  def first = 2
  def wait = 3
  -> { def wait = yield }.arity
end
p Quiet.new.first, Quiet.new.wait { 4 }
# prints: 2
# prints: 3
