# Loading `pp` replaces Kernel#pp without a warning.
def Warning.warn(message, category: nil) = print(message)
$VERBOSE = true
pp 1  # prints: 1
