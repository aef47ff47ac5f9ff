# The methods of Symbol that set their caller's $~.
class Symbol
  include Comparable

  class << self
    undef new
  end

  def =~(other)
    name =~ other
  end

  def match(*arguments, &block)
    name.match(*arguments, &block)
  end

  def match?(pattern, position = 0)
    name.match?(pattern, position)
  end

  def start_with?(*prefixes)
    name.start_with?(*prefixes)
  end
end
