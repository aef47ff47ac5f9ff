# Patterns that defeat a plain backtracker finish, and those that cannot are stopped.
subject = "#{"a" * 2000}!"
p [/^(a*)*$/, /(a|aa)+b/, /^(?:(?=a*)a)*$/].map { it.match?(subject) }  # prints: [false, false, false]
p [Regexp.linear_time?(/(?>a+)+b/), Regexp.linear_time?(/(a)\1/)]  # prints: [true, false]
Regexp.new('^(a*)*\1$', timeout: 0.01).match?(subject)  # raises: Regexp::TimeoutError: regexp match timeout
