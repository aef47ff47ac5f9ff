# The fcntl library: the commands and flags of IO#fcntl.

module Fcntl
end

Primitive.define_fcntl_constants(Fcntl)
