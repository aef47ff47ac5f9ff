# Bubble Babble: bytes as words that can be spoken.
require "digest"

module Digest
  def bubblebabble(text)
    vowels, consonants, seed, words = "aeiouy", "bcdfghklmnprstvzx", 1, String.new("x")
    bytes = String.new(text).bytes
    0.step(bytes.size, 2) do |index|
      first, second = bytes[index, 2]
      next words << vowels[seed % 6] << "x" << vowels[seed / 6] unless first

      words << vowels[((first >> 6) + seed) % 6] << consonants[(first >> 2) & 15] << vowels[((first & 3) + seed / 6) % 6]
      next unless second

      words << consonants[second >> 4] << "-" << consonants[second & 15]
      seed = (seed * 5 + first * 7 + second) % 36
    end
    (words << "x").b
  end
  module_function :bubblebabble

  module Instance
    def bubblebabble = Digest.bubblebabble(digest)
  end

  class Class
    def self.bubblebabble(*arguments) = Digest.bubblebabble(digest(*arguments))
  end
end
