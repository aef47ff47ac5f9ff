# Enabling a TracePoint, for good or for a block.

class TracePoint
  def self.trace(*events, &handler)
    point = new(*events, &handler)
    point.enable
    point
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
