# The one part of Pathname that exists before it is loaded.
module Kernel
  module_function

  def Pathname(path) = Pathname === path ? path : Pathname.new(path)
end
