# The parts of Regexp and MatchData that only combine the others.

class RegexpError < StandardError
end

class Regexp
  class TimeoutError < RegexpError
  end

  def self.compile(...)
    regexp = Primitive.allocate(self)
    Primitive.call_private(regexp.initialize(...))
    regexp
  end

  def self.union(*patterns)
    if patterns.size == 1
      patterns = Array.try_convert(patterns[0]) || patterns
    end
    return /(?!)/ if patterns.empty?
    return Regexp.try_convert(patterns[0]) || Regexp.new(Regexp.quote(patterns[0])) if patterns.size == 1

    fixed = nil
    has_plain = false
    sources = patterns.map do |pattern|
      regexp = Regexp.try_convert(pattern)
      source = regexp ? regexp.to_s : Regexp.quote(pattern)
      if regexp ? regexp.fixed_encoding? : !source.ascii_only?
        if fixed && fixed != source.encoding
          raise ArgumentError, "incompatible encodings: #{fixed} and #{source.encoding}"
        end
        fixed = source.encoding
      else
        has_plain = true
      end
      raise ArgumentError, "ASCII incompatible encoding: #{fixed}" if has_plain && fixed && !fixed.ascii_compatible?

      source.b
    end
    encoding = fixed || Encoding::BINARY
    Regexp.new(sources.join("|".encode(encoding).b).force_encoding(encoding))
  end
end

class MatchData
  class << self
    undef new, allocate
  end

  def inspect
    labels = []
    regexp.named_captures.each { |name, groups| groups.each { |group| labels[group] = name } }
    groups = captures.map.with_index(1) { |text, group| " #{labels[group] || group}:#{text.inspect}" }
    "#<#{self.class} #{to_s.inspect}#{groups.join}>"
  end

  def deconstruct_keys(keys)
    all = named_captures(symbolize_names: true)
    return all if keys.nil?
    raise TypeError, "wrong argument type #{Primitive.class_of(keys)} (expected Array)" unless Primitive.is_array(keys)

    found = {}
    return found if keys.size > all.size

    keys.each do |key|
      raise TypeError, "wrong argument type #{Primitive.class_of(key)} (expected Symbol)" unless Symbol === key
      break unless all.key?(key)

      found[key] = all[key]
    end
    found
  end
end

class String
  private def __matches(method, pattern) = Primitive.enumerator(self, method, pattern)
end
