# A Symbol that a program makes is freed once nothing refers to it, and not before.
# flags: --gc-verify
def named(prefix) = Symbol.all_symbols.count { _1.start_with?(prefix) }
def fresh(name) = "#{name}_#{1 + 1}".to_sym

300.times { |n| "dropped#{n}".to_sym.to_proc; respond_to?("dropped#{n}x"); eval(":dropped#{n}y") }
GC.start
p named("dropped") < 50  # prints: true

holder = Class.new { attr_accessor fresh("field") }
holder.const_set(fresh("Constant"), 1)
holder.class_variable_set(fresh("@@shared"), 2)
holder.alias_method fresh("other"), fresh("field")
object = Object.new
object.instance_variable_set(fresh("@own"), 3)
kept = [{ fresh("key") => 4 }, Struct.new(fresh("member")), fresh("block").to_proc, binding, ObjectSpace::WeakMap.new]
kept[3].local_variable_set(fresh("local"), 5)
kept[4][fresh("weak")] = object
later = eval("-> { :#{fresh("literal")} }")
eval("$#{fresh("global")} = 6")
3.times { GC.start }

p holder.instance_methods(false).sort  # prints: [:field_2, :field_2=, :other_2]
p holder.constants + holder.class_variables  # prints: [:Constant_2, :@@shared_2]
p object.instance_variables  # prints: [:@own_2]
p kept[0], kept[1].members  # prints: {key_2: 4}
# prints: [:member_2]
p kept[2].inspect[/&:\w+/], kept[2].equal?(fresh("block").to_proc)  # prints: "&:block_2"
# prints: true
p kept[3].local_variables.grep(/_2/), later.call, global_variables.grep(/l_2/)  # prints: [:local_2]
# prints: :literal_2
# prints: [:$global_2]
p kept[4].keys.all?(/weak/)  # prints: true

# These two names have the same hash, so the second is displaced, and must stay itself when the first is freed.
def first_of_pair = %w[cost arring].join.to_sym && nil
first_of_pair
second = %w[li quid].join.to_sym
GC.start
p second.equal?(%w[li quid].join.to_sym)  # prints: true
