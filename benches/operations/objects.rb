# Struct, Data, reflection, callables and exceptions.

Point = Struct.new(:x, :y)
Settings = Struct.new(:depth, :width, keyword_init: true)
Cell = Data.define(:row, :column)
Length = Data.define(:value, :unit) { def initialize(value:, unit: :m) = super }

class Refused < StandardError
  def initialize(code) = super("refused with #{code}")
end

class Account
  LIMIT = 10
  attr_accessor :balance

  def initialize(balance) = (@balance, @owner = balance, "nobody")
  def add(amount) = @balance + amount
  def refuse(depth) = depth == 0 ? raise(Refused, 1) : refuse(depth - 1)
end

def points(n) = Array.new(n) { Point.new(_1 % 50, _1 % 7) }
def cells(n) = Array.new(n) { Cell.new(_1 % 50, _1 % 7) }
def accounts(n) = Array.new(n) { Account.new(_1) }

operation("Struct.new") { |n| -> { points(n).size } }
operation("Struct.new with keyword_init") { |n| -> { Array.new(n) { Settings.new(depth: _1, width: 1) }.last.depth } }
operation("Struct.new with keywords") { |n| -> { Array.new(n) { Point.new(x: _1, y: 1) }.last.x } }
operation("Struct#==") { |n| list = points(n); -> { list.count { _1 == list[1] } } }
operation("Struct#[]=") { |n| list = points(n); -> { list.sum { _1[:x] = _1[1] } } }
operation("Struct#to_h") { |n| list = points(n); -> { list.sum { _1.to_h[:x] } } }
operation("Struct#each_pair") { |n| list = points(n); -> { list.count { |point| point.each_pair { |_, value| value } } } }
operation("Struct#inspect") { |n| list = points(n); -> { list.sum { _1.inspect.size } } }
operation("Structs as keys") { |n| list = points(n); -> { list.tally.size } }
operation("Data.new") { |n| -> { cells(n).size } }
operation("Data.new with a default") { |n| -> { Array.new(n) { Length.new(_1) }.last.value } }
operation("Data in a Set") { |n| list = cells(n); -> { list.to_set.size } }
operation("Data in patterns") { |n| list = cells(n); -> { list.count { _1 in { row: 1.., column: 3 } | [0, _] } } }
operation("Data.define", large: 200) { |n| -> { Array.new(n) { Data.define(:a, :b).new(1, 2).a }.sum } }
operation("dup") { |n| list = accounts(n); -> { list.sum { _1.dup.balance } } }
operation("clone") { |n| list = accounts(n); -> { list.sum { _1.clone.balance } } }
operation("Kernel#inspect") { |n| list = accounts(n); -> { list.sum { _1.inspect.size } } }
operation("tap and then") { |n| -> { (0...n).sum { |i| i.tap { _1 }.then { _1 + 1 } } } }
operation("Array()") { |n| list = Array.new(n) { _1.even? ? _1 : [_1] }; -> { list.sum { Array(_1).size } } }
operation("nil.to_s") { |n| list = Array.new(n); -> { list.sum { _1.to_s.size } } }
operation("instance_variable_set") { |n| list = accounts(n); -> { list.sum { _1.instance_variable_set(:@balance, 1) } } }
operation("instance_variables") { |n| list = accounts(n); -> { list.sum { _1.instance_variables.size } } }
operation("const_get") { |n| -> { (0...n).sum { Object.const_get("Account").const_get(:LIMIT) } } }
operation("const_get with a path") { |n| -> { (0...n).sum { Object.const_get("Account::LIMIT") } } }
operation("method_defined?") { |n| -> { (0...n).count { Account.method_defined?(:add) } } }
operation("instance_methods") { |n| -> { (0...n).sum { Account.instance_methods(false).size } } }
operation("ancestors") { |n| -> { (0...n).count { Refused.ancestors.include?(Exception) } } }
operation("Module#<=") { |n| list = Array.new(n) { [Refused, Account, Point][_1 % 3] }; -> { list.count { _1 <= Exception } } }
operation("define_singleton_method", large: 200) { |n| -> { accounts(n).sum { _1.define_singleton_method(:one) { 1 } && _1.one } } }
operation("Method#call") { |n| add = Account.new(1).method(:add); -> { (0...n).sum { add.call(_1) } } }
operation("Method#to_proc") { |n| list = accounts(n); -> { list.sum { [1, 2].sum(&_1.method(:add)) } } }
operation("a core method as a block") { |n| list = Array.new(n, &:to_s); -> { list.sum(&method(:Integer)) } }
operation("bind_call") { |n| add = Account.instance_method(:add); list = accounts(n); -> { list.sum { add.bind_call(_1, 1) } } }
operation("Proc#>>") { |n| steps = Array.new(4) { |i| ->(x) { x + i } }.inject(:>>); -> { (0...n).sum(&steps) } }
operation("curry") { |n| add = ->(a, b, c) { a + b + c }.curry; -> { (0...n).sum { add[_1][1][2] } } }
operation("arity and parameters") { |n| block = proc { |a, b = 1| a + b }; -> { (0...n).sum { block.arity + block.parameters.size } } }
operation("Exception.new") { |n| -> { (0...n).sum { Refused.new(_1).message.size } } }
operation("raise through frames") { |n| list = accounts(n); -> { list.count { |account| account.refuse(8) rescue true } } }
operation("backtrace") { |n| list = accounts(n); -> { list.count { |account| account.refuse(8) rescue $!.backtrace } } }
operation("caller_locations") { |n| -> { (0...n).sum { caller_locations(0, 1).first.lineno } } }
operation("require again") { |n| require "etc"; -> { (0...n).count { require "etc" } } }

require "timeout"
expressions <<~'RUBY', large: 200
  n.times.sum { Struct.new(:a, :b).new(1, 2).a }
  n.times.sum { Timeout.timeout(5) { 1 } }
  n.times.count { Process.pid > 0 }
  n.times.count { Account.new(1).methods.include?(:add) }
  n.times.sum { raise "refused" rescue $!.backtrace_locations[0].lineno }
  Array.new(n) { |i| Thread.new { i } }.sum(&:value)
  queue = Queue.new; reader = Thread.new { n.times.sum { queue.pop } }; n.times { queue << _1 }; reader.value
  code = "x = 0;" + "x += [1, 2].sum { |y| y * 2 };" * n |> eval(code)
RUBY
