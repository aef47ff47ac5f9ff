# RubyVM::AbstractSyntaxTree and its nodes.

module RubyVM::AbstractSyntaxTree
  def self.parse(source, keep_script_lines: false, keep_tokens: false, error_tolerant: false)
    raise NotImplementedError, "keep_tokens and error_tolerant are not supported" if keep_tokens || error_tolerant

    require "rutile/source"
    Translation.new(RubyVM::Source.new(source)).program
  end

  def self.parse_file(path, **) = parse(File.read(path, encoding: "UTF-8"), **)
  def self.of(*, **) = raise("cannot get AST for ISEQ compiled by Prism")

  # A module, so that an installed `pp` can give Node its own `pretty_print` without a warning.
  module Printing
    # The kinds whose children `pp` shows by name.
    FIELDS = {
      SCOPE: %w[tbl args body], DEFN: %w[mid body],
      ARGS: %w[pre_num pre_init opt first_post post_num post_init rest kw kwrest block]
    }.freeze

    def pretty_print(printer)
      printer.group(1, "(#{heading}", ")") do
        children.each_with_index do |child, index|
          if FIELDS[type]
            printer.breakable
            printer.text("#{FIELDS[type][index]}:")
          end
          printer.group(2) do
            printer.breakable
            printer.pp(child)
          end
        end
      end
    end
  end

  class Node
    include RubyVM::AbstractSyntaxTree::Printing

    attr_reader :type, :children, :start, :stop

    def initialize(source, type, start, stop, children)
      @source = source
      @type = type
      @start = start
      @stop = stop
      @children = children
    end

    def first_lineno = @source.position(@start)[0]
    def first_column = @source.position(@start)[1]
    def last_lineno = @source.position(@stop)[0]
    def last_column = @source.position(@stop)[1]
    def source = @source.slice(self)
    def script_lines = @source.text.lines
    def inspect = "#<#{self.class}:#{heading}>"

    private def heading = "#{type}@#{first_lineno}:#{first_column}-#{last_lineno}:#{last_column}"
  end
end
