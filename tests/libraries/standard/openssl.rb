# The Ruby half of OpenSSL is installed, but is not run.
require "openssl" # raises: LoadError: cannot load such file -- openssl (Rutile does not include OpenSSL)
