# The collector's counters move, and ObjectSpace finds and measures objects.
require "objspace"

class Specimen; end
before = GC.stat
specimens = Array.new(50) { Specimen.new }
GC.start
p GC.count > before[:count], GC.stat(:major_gc_count) > before[:major_gc_count]
p GC.stat(:total_allocated_objects) - before[:total_allocated_objects] >= 50
p ObjectSpace.each_object(Specimen).count == specimens.size, [GC.disable, GC.disable, GC.enable]
p ObjectSpace.memsize_of(1), ObjectSpace.memsize_of(Array.new(1000, 0)) >= 8000
