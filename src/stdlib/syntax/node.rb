# A source text, and Prism's tree of it as plain Ruby objects.

class RubyVM::Source
  # A node of Prism's, or just a stretch of the source. Fields have Prism's names, and a missing one is nil.
  class Node
    attr_reader :type, :start, :stop

    def initialize(fields)
      @fields = fields
      @type = fields[:type]&.delete_suffix("Node")&.to_sym
      place = fields[:location] || fields
      @start = place[:start]
      @stop = @start + place[:length]
    end

    def [](name)
      value = @fields[name]
      case value
      when Hash then @fields[name] = Node.new(value)
      when Array then value.map! { it.is_a?(Hash) ? Node.new(it) : it }
      else value
      end
    end

    # Prism writes each byte as a character.
    def text(name) = self[name]&.then { it.ascii_only? ? it : it.codepoints.pack("C*").force_encoding("UTF-8") }
    def symbol(name) = text(name)&.to_sym
    def name = symbol(:name)
    def flag?(flag) = self[:flags]&.include?(flag)
    def statements(name = :statements) = self[name]&.[](:body) || []
    def arguments = self[:arguments]&.[](:arguments) || []
  end

  attr_reader :text

  def initialize(input, first_line = 1)
    @text = String.new(input.respond_to?(:read) ? input.read : input)
    @first_line = first_line
    @line_starts = [0]
    @text.b.each_line { @line_starts << @line_starts.last + it.bytesize if it.end_with?("\n") }
  end

  def tree
    json = RubyVM::Source.tree_json(@text).gsub(/"value":-?inf/, '"value":0')
    Node.new(JSON.parse(json, symbolize_names: true, max_nesting: false))
  end

  def between(start, stop) = @text.byteslice(start, stop - start) || ""
  def slice(node) = node && between(node.start, node.stop)

  # The line and the column, in bytes.
  def position(offset)
    line = (@line_starts.bsearch_index { it > offset } || @line_starts.size) - 1
    [line + @first_line, offset - @line_starts[line]]
  end
end
