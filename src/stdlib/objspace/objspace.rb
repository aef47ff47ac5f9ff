# What `require "objspace"` adds.

module ObjectSpace
  module_function

  def memsize_of(object) = Primitive.memory_size(object)
  def memsize_of_all(kind = nil) = Primitive.objects_of(kind).sum { |object| Primitive.memory_size(object) }
  def reachable_objects_from(object) = Primitive.reachable_objects(object)

  def trace_object_allocations
    raise LocalJumpError, "no block given" unless block_given?

    Primitive.start_allocation_log
    begin
      yield
    ensure
      Primitive.stop_allocation_log
    end
  end

  def trace_object_allocations_start = Primitive.start_allocation_log
  def trace_object_allocations_stop = Primitive.stop_allocation_log
  def trace_object_allocations_clear = Primitive.clear_allocation_log
  def allocation_sourcefile(object) = Primitive.allocation_origin(object)&.at(0)
  def allocation_sourceline(object) = Primitive.allocation_origin(object)&.at(1)
  def allocation_class_path(object) = Primitive.allocation_origin(object)&.at(2)
  def allocation_method_id(object) = Primitive.allocation_origin(object)&.at(3)&.to_sym
  def allocation_generation(object) = Primitive.allocation_origin(object)&.at(4)

  def dump(object, output: :string) = ObjectSpace.__deliver(Primitive.dump_object(object), output, "rubyobj")

  def dump_all(output: :file, full: false, since: nil, shapes: true)
    ObjectSpace.__deliver(Primitive.dump_heap(since), output, "rubyheap")
  end

  def self.__deliver(text, output, prefix)
    stream = case output
             when :string then return text
             when :stdout then STDOUT
             when IO then output
             when :file, nil
               require "tempfile"
               Tempfile.create([prefix, ".json"])
             else raise ArgumentError, "wrong output option: #{output.inspect}"
             end
    stream.write(text)
    stream.flush
    stream unless output == :stdout
  end
end
