# An eval that compiled code first meets through `send` sees locals that the method itself has finished with.
def look(number, name, argument)
  doubled = number * 2
  doubled.itself
  send(name, argument)
end

3000.times { |number| look(number, :String, "") }
p look(21, "lave".reverse.to_sym, "doubled") # prints: 42
