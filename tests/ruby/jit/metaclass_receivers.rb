# The singleton class of an object answers like the object's class, and is still not that class.
class Left
  def self.me = self
end

class Right
  def self.me = self
end

def identity(receiver) = receiver.me

singleton = Left.new.singleton_class
p Array.new(600) { |turn| identity([Left, Right, singleton][turn % 3]).equal?(singleton) }.count(true) # prints: 200
