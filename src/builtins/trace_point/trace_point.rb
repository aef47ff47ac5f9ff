# Enabling a TracePoint, for good or for a block, and the older interface that `set_trace_func` is.

class TracePoint
  def self.trace(*events, &handler)
    point = new(*events, &handler)
    point.enable
    point
  end

  def self.__calling(handler, thread)
    raise TypeError, "trace_func needs to be Proc" unless Primitive.is_a(handler, Proc)

    point = new(:line, :class, :end, :call, :return, :c_call, :c_return, :raise) do |seen|
      handler.call(seen.event.name.tr("_", "-"), seen.path, seen.lineno, seen.method_id, seen.binding, seen.defined_class)
    end
    point.enable(target_thread: thread)
    point
  end

  def self.__replace_trace_func(handler)
    @trace_func&.disable
    @trace_func = handler.nil? ? nil : __calling(handler, nil)
    handler
  end

  def enable(target: nil, target_line: nil, target_thread: :default)
    target_thread = (Thread.current if block_given? && !target && !target_line) if target_thread == :default
    was_enabled = Primitive.trace_point_enable(self, target, target_line, target_thread)
    return was_enabled unless block_given?

    begin
      yield
    ensure
      was_enabled ? Primitive.trace_point_enable(self, nil, nil, nil) : disable
    end
  end
end

module Kernel
  module_function

  def set_trace_func(handler) = TracePoint.__replace_trace_func(handler)
end

class Thread
  def add_trace_func(handler)
    (@trace_funcs ||= []) << TracePoint.__calling(handler, self)
    handler
  end

  def set_trace_func(handler)
    @trace_funcs&.each(&:disable)&.clear
    add_trace_func(handler) unless handler.nil?
  end
end
