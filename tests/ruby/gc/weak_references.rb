# Weak maps forget, and finalisers run for, what only a finished thread could reach.
weak = ObjectSpace::WeakMap.new
by_key = ObjectSpace::WeakKeyMap.new
finalized = []
finalizer = proc { |id| finalized << id }
kept, ids = Thread.new do
  objects = Array.new(100) { |n| "key #{n}" }
  objects.each_with_index do |object, n|
    weak[object] = n
    by_key[object] = [n]
    ObjectSpace.define_finalizer(object, finalizer)
  end
  [objects[7], objects.map(&:object_id)]
end.value
3.times { GC.start }
p weak[kept], by_key["key 7"], by_key.getkey("key 7").equal?(kept), weak.size < 20
p finalized.size > 80, (finalized - ids).empty?, finalized.include?(kept.object_id)

ObjectSpace.define_finalizer(kept, proc { puts "at exit" })
