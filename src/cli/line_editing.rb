# With -n or -p, these work on the current line.

def __line
  return $_ if Primitive.is_string($_)

  raise TypeError, "$_ value need to be String (#{$_.nil? ? "nil" : $_.class} given)"
end

def chomp(*separator) = $_ = __line.chomp(*separator)
def chop = $_ = __line.chop
def sub(...) = $_ = __line.sub(...)
def gsub(...) = $_ = __line.gsub(...)

module_function :__line, :chomp, :chop, :sub, :gsub
