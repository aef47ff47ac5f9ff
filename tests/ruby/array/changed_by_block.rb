# A block may change the Array that it is walking.
list = [1, 2, 3, 4]
p list.take_while { list.pop }  # prints: [1, 2]
list = [1, 2]
p list.each_with_index.map { |element, index| list << 9 if index == 0; element }  # prints: [1, 2, 9]
list = [1, 2, 3, 4, 5]
list.select! { it == 4 ? break : it.odd? }
p list  # prints: [1, 3, 4, 5]
list = [3, 1, 2]
p list.sort { |a, b| list.clear; a <=> b }  # prints: [1, 2, 3]
list = [1, 2, 3]
p list.reverse_each.map { list.clear; it }  # prints: [3]
