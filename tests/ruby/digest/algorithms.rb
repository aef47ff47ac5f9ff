# Each algorithm, at once and piece by piece.
require "digest/sha2"
require "digest"

[Digest::MD5, Digest::SHA1, Digest::SHA256, Digest::SHA384, Digest::SHA512, Digest::SHA2].each do |algorithm|
  running = algorithm.new << "a"
  copy = running.dup.update("é" * 100)
  p running, copy.base64digest, copy == algorithm.hexdigest("a#{'é' * 100}"), [copy.size, copy.block_length]
  p copy.digest!.encoding, copy == algorithm.new
end
p Digest::SHA2.hexdigest("a", 384) == Digest("SHA384").hexdigest("a")
p Digest::MD5.file(__FILE__) == Digest::MD5.hexdigest(File.binread(__FILE__))
