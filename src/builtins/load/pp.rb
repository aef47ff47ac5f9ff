# `pp`, for a machine that has no standard library installed.
#
# Printing builds a tree of groups. A group goes on one line if it fits there with whatever must follow it; otherwise
# each of its own breakables starts a new line.

class PP
  class Group
    attr_reader :parts, :depth

    def initialize(depth)
      @parts = []
      @depth = depth
    end
  end

  class Breakable
    attr_reader :text, :indent, :group

    def initialize(text, indent, group)
      @text = text
      @indent = indent
      @group = group
    end
  end

  def self.pp(object, output = $stdout, width = 79)
    output << new.__layout(object, width) << "\n"
  end

  def self.singleline_pp(object, output = $stdout) = output << new.__layout(object, Float::INFINITY)

  def initialize
    @group = Group.new(0)
    @indent = 0
    @open = {}.compare_by_identity
  end

  def text(text, _width = nil) = @group.parts << text.to_s
  def breakable(text = " ", _width = nil) = @group.parts << Breakable.new(text, @indent, @group)
  def fill_breakable(text = " ", _width = nil) = group { breakable(text) }

  def comma_breakable
    text ","
    breakable
  end

  def nest(indent)
    @indent += indent
    yield
  ensure
    @indent -= indent
  end

  def group(indent = 0, opening = "", closing = "", &contents)
    text opening
    outer = @group
    outer.parts << (@group = Group.new(outer.depth + 1))
    nest(indent, &contents)
    @group = outer
    text closing
  end

  def seplist(list, separator = nil, iterator = :each)
    is_first = true
    list.__send__(iterator) do |*item|
      (separator ? separator.call : comma_breakable) unless is_first
      is_first = false
      yield(*item)
    end
  end

  def object_group(object, &contents) = group(1, "#<#{object.class.name}", ">", &contents)
  def object_address_group(object, &contents) = group(1, Kernel.instance_method(:to_s).bind_call(object).chop, ">", &contents)

  def pp(object)
    return group { object.pretty_print_cycle(self) } if @open.key?(object)

    @open[object] = true
    group { object.pretty_print(self) }
    @open.delete(object)
  end

  def pp_object(object)
    object_address_group(object) { __fields(object.pretty_print_instance_variables.map { [it, object.instance_variable_get(it)] }) }
  end

  def pp_hash(hash)
    group(1, "{", "}") { seplist(hash, nil, :each_pair) { |key, value| group { pp_hash_pair(key, value) } } }
  end

  def pp_hash_pair(key, value)
    if Symbol === key
      text({ key => 0 }.inspect[1...-3])
    else
      pp key
      text " =>"
    end
    __value(" ", value)
  end

  def __value(gap, value)
    group(1) do
      breakable gap
      pp value
    end
  end

  def __fields(pairs)
    seplist(pairs, -> { text "," }) do |name, value|
      breakable
      text "#{name}="
      __value("", value)
    end
  end

  def __list(opening, items) = group(1, opening, "]") { seplist(items) { |item| pp item } }

  def __layout(object, width)
    pp object
    output, column, broken, pending = +"", 0, {}.compare_by_identity, [@group]
    while (part = pending.pop)
      if Group === part
        broken[part] = true unless __fits?(part, pending, width - column)
        pending.concat(part.parts.reverse)
      elsif Breakable === part && broken[part.group]
        output << "\n" << (" " * (column = part.indent))
      else
        output << (part = String === part ? part : part.text)
        column += part.size
      end
    end
    output
  end

  # Whether the group fits with what follows it, up to where a group that is no deeper could start a new line.
  def __fits?(group, pending, room)
    inner, index = [group], pending.size
    while room >= 0 && (part = inner.pop || ((index -= 1) >= 0 && pending[index]))
      case part
      when Group then inner.concat(part.parts.reverse)
      when Breakable
        break if part.group.depth <= group.depth && !part.group.equal?(group)

        room -= part.text.size
      else room -= part.size
      end
    end
    room >= 0
  end
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")
  def pretty_print_instance_variables = instance_variables.sort

  def pretty_print(printer)
    is_default = Kernel.instance_method(:method).bind_call(self, :inspect).owner == Kernel
    is_default ? printer.pp_object(self) : printer.text(inspect)
  end

  def pretty_print_cycle(printer)
    printer.object_address_group(self) do
      printer.breakable
      printer.text "..."
    end
  end
end

class Array
  def pretty_print(printer) = printer.__list("[", self)
  def pretty_print_cycle(printer) = printer.text("[...]")
end

class Set
  def pretty_print(printer) = printer.__list("#{self.class.name}[", self)
  def pretty_print_cycle(printer) = printer.text("#{self.class.name}[...]")
end

class Hash
  def pretty_print(printer) = printer.pp_hash(self)
  def pretty_print_cycle(printer) = printer.text("{...}")
end

class Struct
  def pretty_print(printer) = printer.group(1, "#<struct #{self.class.name}", ">") { printer.__fields(Primitive.struct_to_h(self)) }
  def pretty_print_cycle(printer) = printer.text("#<struct #{self.class.name}:...>")
end

class Data
  def pretty_print(printer)
    printer.group(1, ["#<data", *self.class.name].join(" "), ">") { printer.__fields(Primitive.struct_to_h(self)) }
  end

  def pretty_print_cycle(printer) = printer.text("#<data #{self.class.name}:...>")
end

class String
  def pretty_print(printer)
    return printer.text(inspect) if (pieces = lines).size <= 1

    separator = -> do
      printer.text " +"
      printer.breakable
    end
    printer.group { printer.seplist(pieces, separator) { printer.text it.inspect } }
  end
end
