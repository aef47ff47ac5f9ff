# The part of Forwardable, up to Ruby 3.4, that each implementation supplies.

module Forwardable
  # Whether it can be called by writing its name after a dot.
  def self._valid_method?(name) = name.match?(%r{\A(?:[A-Za-z_]\w*[?!]?|\[\]|<<|>>|<=>|[-+*/%&|^<>])\z})

  def self._compile_method(source, path, line) = TOPLEVEL_BINDING.dup.eval(source, path, line)
end
