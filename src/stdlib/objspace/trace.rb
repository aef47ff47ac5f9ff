# `require "objspace/trace"`: from here on, `p` also says where each object was made.

require "objspace"

module Kernel
  private def p(*objects)
    objects.each do |object|
      file = ObjectSpace.allocation_sourcefile(object)
      puts file ? "#{object.inspect} @ #{file}:#{ObjectSpace.allocation_sourceline(object)}" : object.inspect
    end
    objects.size > 1 ? objects : objects[0]
  end
end

ObjectSpace.trace_object_allocations_start
warn "objspace/trace is enabled"
