# Full messages, with their causes, orders and highlighting.
error = RuntimeError.new("first\nsecond")
error.set_backtrace(%w[a.rb:1 b.rb:2 c.rb:3])
begin
  raise KeyError, "outer", ["d.rb:4"], cause: error
rescue KeyError => outer
  puts outer.full_message(highlight: false)
  puts outer.full_message(highlight: false, order: :bottom)
  p outer.full_message(highlight: true)
end
p error, RuntimeError.new("").detailed_message, Class.new(StandardError).new("plain").detailed_message
p Errno::ENOENT.new("x"), SystemCallError.new("y", Errno::EPIPE::Errno), SystemExit.new(false).status

def report
  yield
rescue => error
  puts error.detailed_message(highlight: false).lines.grep_v(/^\s*(\^|report|$)/)
end

colour = 1
report { colur + colour }
report { "text".upcsae }
report { Strng }
report { { width: 1 }.fetch(:widht) }
report { raise outer, cause: 1 }
report { raise error, cause: outer }
