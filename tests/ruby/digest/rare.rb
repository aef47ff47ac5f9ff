# RIPEMD-160 and Bubble Babble.
require "digest/bubblebabble"

puts Digest::RMD160.hexdigest("abc") # prints: 8eb208f7e05d987a9b044a8e98c6b087f15a0bfc
puts Digest.bubblebabble("") # prints: xexax
puts Digest.bubblebabble("Pineapple") # prints: xigak-nyryk-humil-bosek-sonax
puts Digest.bubblebabble("1234567890") # prints: xesef-disof-gytuf-katof-movif-baxux
