# The sizes and limits of C's types. Every platform that Rutile runs on has 64-bit longs and pointers.

require "rbconfig"

module RbConfig
  SIZEOF = {
    "char" => 1, "short" => 2, "int" => 4, "long" => 8, "long long" => 8, "__int128" => 16, "float" => 4, "double" => 8,
    "void*" => 8, "size_t" => 8, "ssize_t" => 8, "ptrdiff_t" => 8, "intptr_t" => 8, "off_t" => 8, "time_t" => 8,
    "int8_t" => 1, "uint8_t" => 1, "int16_t" => 2, "uint16_t" => 2, "int32_t" => 4, "uint32_t" => 4,
    "int64_t" => 8, "uint64_t" => 8
  }.freeze

  LIMITS = { "FIXNUM_MAX" => (1 << 62) - 1, "FIXNUM_MIN" => -(1 << 62), "SIZE_MAX" => (1 << 64) - 1, "SSIZE_MAX" => (1 << 63) - 1 }
  { "CHAR" => 8, "SHRT" => 16, "INT" => 32, "LONG" => 64, "LLONG" => 64,
    "INT8" => 8, "INT16" => 16, "INT32" => 32, "INT64" => 64, "INTPTR" => 64 }.each do |type, bits|
    LIMITS["#{type}_MAX"] = (1 << (bits - 1)) - 1
    LIMITS["#{type}_MIN"] = -(1 << (bits - 1))
    LIMITS["U#{type}_MAX"] = (1 << bits) - 1
  end
  LIMITS.freeze
end
