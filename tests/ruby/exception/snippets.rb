# A detailed message quotes and underlines the part of the line that failed.
def show
  yield
rescue => error
  puts error.detailed_message(did_you_mean: false).gsub(/\e\[[\d;]*m/, "").gsub(__FILE__, "FILE"), "--"
end

def two(a, b) = a + b
def self.named(key:) = key
class Box; attr_accessor :size; end
list = [[1], nil]
box = Box.new
count = nil

show { list[0][0].lenght }
show { list[1][0] }
show { list[1][0] = 2 }
show { list[0][0] + nil }
show { list.last + 1 }
show { -list.last }
show { list.last.size = 3 }
show { missing_one }
show { missing_one(1) { 2 } }
show { count += 1 }
show { box.size += 1 }
show { box.width += 1 }
show { list[1] *= 2 }
show { list[0][0] += nil }
show { Box::Lid::Hinge }
show { Crate::Lid }
show { list.class::Lid }
show { raise ArgumentError, "bad size" }
show { Integer("x", 10) }
show { two(1) }
show { named }
show { ->(a) { a }.call }
show { Box.new(1) }
show do
  list
    .first
    .nothing
end
show do
	Integer(nil,
    10)
end
show { raise "plain" }
show { "é" + "è".gone }
