# Copying, freezing and instance variables by name.
class Box
  attr_reader :items

  def initialize = @items = []
  def initialize_copy(_) = @items = @items.dup
end

box = Box.new
def box.extra = 1
box.freeze
p box.dup.frozen?, box.clone.frozen?, box.clone(freeze: false).extra, box.dup.respond_to?(:extra), box.dup.items.equal?(box.items)
p box.singleton_methods, box.instance_variables, (box.instance_variable_get(:items) rescue $!)
p Box.new.tap { it.instance_variable_set("@me", it) }.inspect.gsub(/0x\h+/, "")
p Array(nil), Array(1..2), Hash([]), String(:a), nil.to_a, true ^ 1, nil.to_s.frozen?, self
