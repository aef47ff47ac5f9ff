# The methods of String that yield.
class String
  include Comparable

  def each_byte
    return Primitive.sized_enumerator(self, :each_byte, :bytesize) unless block_given?

    i = 0
    while i < Primitive.string_bytesize(self)
      yield Primitive.string_byte(self, i)
      i += 1
    end
    self
  end

  def each_char
    return Primitive.sized_enumerator(self, :each_char, :length) unless block_given?

    text = Primitive.string_copy(self)
    i = 0
    while (char = Primitive.string_char_from(text, i))
      i += Primitive.string_bytesize(char)
      yield char
    end
    self
  end

  def each_codepoint
    return Primitive.sized_enumerator(self, :each_codepoint, :length) unless block_given?

    text = Primitive.string_copy(self)
    bytewise = Primitive.string_is_bytewise(text)
    i = 0
    while i < Primitive.string_bytesize(text)
      if bytewise
        code = Primitive.string_byte(text, i)
        i += 1
      else
        char = Primitive.string_char_from(text, i)
        code = char.ord
        i += Primitive.string_bytesize(char)
      end
      yield code
    end
    self
  end

  def each_grapheme_cluster(&block)
    return Primitive.sized_enumerator(self, :each_grapheme_cluster, :__cluster_count) unless block_given?

    Primitive.string_copy(self).grapheme_clusters.each(&block)
    self
  end

  def __cluster_count
    grapheme_clusters.size
  end

  def each_line(separator = Primitive.undefined, chomp: false)
    return __line_enumerator(separator, chomp) unless block_given?

    separator = Primitive.string_line_separator(self, separator)
    text = Primitive.string_copy(self)
    yield text unless separator
    start = 0
    while separator && start < Primitive.string_bytesize(text)
      following = Primitive.string_next_line(text, start, separator)
      yield Primitive.string_line(text, start, following, separator, chomp)
      start = following
    end
    self
  end

  def __line_enumerator(separator, chomp)
    arguments = Primitive.is_undefined(separator) ? [] : [separator]
    chomp ? to_enum(:each_line, *arguments, chomp: true) : to_enum(:each_line, *arguments)
  end

  def upto(last, exclusive = false, &block)
    return (exclusive ? to_enum(:upto, last, exclusive) : to_enum(:upto, last)) unless block_given?

    last = Primitive.string_upto_limit(self, last)
    if ascii_only? && last.ascii_only?
      return __upto_char(last, exclusive, &block) if bytesize == 1 && last.bytesize == 1
      return __upto_number(last, exclusive, &block) if Primitive.string_is_numeral(self) && Primitive.string_is_numeral(last)
    end
    order = self <=> last
    return self if order > 0 || (exclusive && order == 0)

    beyond = last.succ
    current = Primitive.string_copy(self)
    until current == beyond
      following = exclusive || current != last ? current.succ : nil
      yield current
      break unless following

      current = following
      break if (exclusive && current == last) || current.bytesize > last.bytesize || current.empty?
    end
    self
  end

  def __upto_char(last, exclusive)
    code = Primitive.string_byte(self, 0)
    limit = Primitive.string_byte(last, 0) + (exclusive ? 0 : 1)
    while code < limit
      yield Primitive.string_with_byte(self, code)
      code += 1
    end
    self
  end

  def __upto_number(last, exclusive)
    width = bytesize
    number = to_i
    limit = last.to_i + (exclusive ? 0 : 1)
    while number < limit
      yield number.to_s.rjust(width, "0").force_encoding(encoding)
      number += 1
    end
    self
  end
end
