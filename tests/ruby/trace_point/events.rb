# Each kind of event arrives in order, with its position, method and value.
def half(number)
  raise ArgumentError, "odd" if number % 2 == 1

  number / 2
end

def trace(*names, **options, &body)
  events = []
  point = TracePoint.new(*names) do |seen|
    value = seen.return_value if seen.event.end_with?("return")
    value = seen.raised_exception.class if %i[raise rescue].include?(seen.event)
    events << [seen.event, seen.lineno, seen.method_id, value]
  end
  point.enable(**options, &body)
  p events
end

trace(:call, :return, :line) { half(4) }
trace(:b_call, :b_return) { [1].each { it + 1 } }
trace(:raise, :return, :rescue) do
  half(3)
rescue TypeError, ArgumentError then nil
end
trace(:c_call, :c_return) { 3.pred }
trace(:class, :end) { module Traced; name; end }
trace(:line, target: method(:half), target_line: 5) { half(2) + half(6) }

meddler = TracePoint.new(:call) { |seen| seen.binding.local_variable_set(:number, 100) }
p meddler.enable { half(1) }, half(2), meddler.enabled?
