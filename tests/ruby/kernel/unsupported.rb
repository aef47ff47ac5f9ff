# What Rutile leaves out is undefined, so that libraries can test for it, and says so when it is used.
p defined?(Ractor)  # prints: nil
p((Ractor.new {} rescue $!.message))  # prints: "uninitialized constant Ractor (Rutile does not support Ractors; use Thread or fork)"
p((Ruby::Box.new rescue $!.message))  # prints: "uninitialized constant Ruby::Box (Rutile does not support Ruby::Box)"
p 1.method(:+).box  # prints: nil
