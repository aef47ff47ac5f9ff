# A quantifier after an interpolated pattern is no nested repeat, and gets no warning.
$VERBOSE = true
$stderr = $stdout
space = /\s+/
p "a  b"[/a#{space}?b/] # prints: "a  b"
