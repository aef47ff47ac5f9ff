# Definitions, visibility, constants and copies of modules.
module Greeting
  LEVEL = 1
  def self.included(base) = puts("included in #{base}")
  def greet = "hello"
end

class Person
  include Greeting
  p attr_accessor(:name)
  def level = OWN
  OWN = 2

  private

  attr_reader :secret
  define_method(:hidden) { 1 }
end

p Person.ancestors.first(2), Person < Greeting, Greeting <=> Comparable
p Person.instance_methods(false).sort, Person.private_instance_methods(false).sort, Person.constants
p Object.const_get("Person::LEVEL"), Person.const_defined?(:LEVEL, false), (Person.const_get(:lower) rescue $!)

Twin = Person.dup
Twin.send(:remove_const, :OWN)
Twin.const_set(:OWN, 3)
p Person.new.level, Twin.new.level, Twin.new.greet

Person.class_eval("def where = [__FILE__, __LINE__]", "given.rb", 7)
p Person.new.where, Class.new.set_temporary_name("fake<x>"), Person.singleton_class
