# The parser and the emitter, without the Ruby part of Psych.
require "psych.so"
require "stringio"

module Psych
  remove_const(:SyntaxError) if const_defined?(:SyntaxError, false)
  class SyntaxError < StandardError
    def initialize(*details) = super(details.inspect)
  end
end

class Recorder
  attr_reader :events

  def initialize = @events = []
  def event_location(*place) = @place = place

  %i[start_stream end_stream start_document end_document alias scalar start_sequence end_sequence start_mapping end_mapping].each do |name|
    define_method(name) { |*arguments| @events << [name, arguments, @place] }
  end
end

def events(yaml) = Recorder.new.tap { |recorder| Psych::Parser.new.send(:_native_parse, recorder, yaml, "a.yml") }.events
def failure = yield rescue puts("#{$!.class}: #{$!.message}")

def emitted(events)
  emitter = Psych::Emitter.new(io = StringIO.new(+""))
  emitter.indentation = 4
  events.each { |name, arguments| emitter.send(name, *arguments) }
  io.string
end

source = "%YAML 1.1\n%TAG ! tag:x,\n---\nlist: &a [1, 'twee', !t \"é\"]\nsame: *a\ntext:\n  inner: |\n    a\n    b\n"
events(source).each { |event| p event }
puts emitted(events(source))
p events(StringIO.new(source)) == events(source), events("é".encode("UTF-16LE"))[2], events("é".encode("ISO-8859-1"))[2]
p events("a: 1\r\nb: 2".b).filter_map { |name, (value)| value if name == :scalar }

random = Random.new(1)
p(Array.new(10) do
  text = Array.new(random.rand(12)) { ["a", " ", "\n", ":", "#", "'", "\"", "é", "\0", "-"].sample(random: random) }.join
  document = events("--- x")
  document[2][1] = [text, nil, nil, true, true, random.rand(6)]
  events(emitted(document))[2][1][0] == text
end.uniq)

failure { events("a: [1,\nb: }") }
failure { events("a: \xFF") }
failure { emitted([[:start_stream, [1]], [:end_mapping, []]]) }
failure { emitted([[:scalar, [1, nil, nil, true, true, 0]]]) }
