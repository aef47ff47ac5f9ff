# The io/wait library. Its methods are part of IO itself, so there is nothing to add.
