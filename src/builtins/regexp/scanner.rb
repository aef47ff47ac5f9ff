# The parts of StringScanner that only combine the others.

class StringScanner
  class Error < StandardError
  end

  Version = "3.1.6".freeze
  Id = "$Id$".freeze
  ::ScanError = Error unless Object.const_defined?(:ScanError)

  def self.must_C_version = self

  def scan_full(pattern, advances, wants_string)
    if advances then wants_string ? scan(pattern) : skip(pattern)
    else wants_string ? check(pattern) : match?(pattern)
    end
  end

  def search_full(pattern, advances, wants_string)
    if advances then wants_string ? scan_until(pattern) : skip_until(pattern)
    else wants_string ? check_until(pattern) : exist?(pattern)
    end
  end

  def scan_integer(base: 10)
    raise ArgumentError, "Unsupported integer base: #{base.inspect}, expected 10 or 16" unless base == 10 || base == 16

    Primitive.scanner_integer(self, base == 16)
  end

  def rest? = !eos?

  def captures = (Array.new(size - 1) { |index| self[index + 1] } if matched?)

  def values_at(*groups) = (groups.map { |group| self[group] } if matched?)

  def named_captures = (Primitive.scanner_regexp(self)&.names || []).to_h { |name| [name, self[name]] }

  def inspect
    return "#<#{self.class} fin>" if eos?

    before = "#{"..." if pos > 5}#{string.byteslice([pos - 5, 0].max...pos).b}"
    after = "#{peek(5).b}#{"..." if rest_size > 5}"
    "#<#{self.class} #{pos}/#{string.bytesize} #{"#{before.dump} " if pos > 0}@ #{after.dump}>"
  end
end
