# The objspace library tells where objects were made, and what they hold.
require "objspace"
require "json"

class Shelf
  def initialize = @items = []
  def stock(name) = (@items << [name, Object.new]).last
end

def origin(object)
  %i[sourceline class_path method_id].map { ObjectSpace.public_send(:"allocation_#{it}", object) }
end

shelf = Shelf.new
2000.times { shelf.stock("warm") }
entry = text = large = nil
ObjectSpace.trace_object_allocations do
  entry = shelf.stock("tea")
  text = entry[0].upcase
  large = [1,
           2].then { [it, "b#{it}"] }
  1000.times { [it].to_s }
end
GC.start
p origin(entry), origin(entry[1]), origin(text), origin(large), origin(shelf), origin(7)
p ObjectSpace.allocation_sourcefile(entry) == __FILE__, ObjectSpace.allocation_generation(entry) < GC.count

dump = JSON.parse(ObjectSpace.dump(entry))
p dump.values_at("type", "length", "line", "method"), dump["references"].size, dump["memsize"] == ObjectSpace.memsize_of(entry)
p JSON.parse(ObjectSpace.dump("\"\n\\"))["value"], ObjectSpace.dump(nil), ObjectSpace.dump(:a), ObjectSpace.dump(5)
p ObjectSpace.dump_all(output: :string, since: 0).lines.map { JSON.parse(it)["value"] }.include?("TEA")
ObjectSpace.trace_object_allocations_clear
p origin(entry)

p ObjectSpace.reachable_objects_from(entry) - entry, ObjectSpace.reachable_objects_from(1)
p ObjectSpace.reachable_objects_from({ text => shelf }).map(&:class)
p [Thread.current, Fiber.current, Shelf, -> { entry }].map { ObjectSpace.reachable_objects_from(it).empty? }
