# Every algorithm comes with Digest itself.
require "digest"
