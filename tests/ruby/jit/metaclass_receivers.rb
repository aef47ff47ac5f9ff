# The singleton class of an object answers like the object's class, and is still not that class.
class Left; end
class Right; end
def identity(receiver) = receiver.itself

100.times { [Left, Right, 1].each { |receiver| identity(receiver) } }
singleton = Left.new.singleton_class
p identity(singleton).equal?(singleton) # prints: true
