# defined? names what an expression is, evaluates only receivers, and never raises.
local = @set = $set = 1
p [defined?(local), defined?(@set), defined?(@unset), defined?($set), defined?($unset)]  # prints: ["local-variable", "instance-variable", nil, "global-variable", nil]
p [defined?(String), defined?(::File::Stat), defined?(File::Missing), defined?(Missing::Name)]  # prints: ["constant", "constant", nil, nil]
p [defined?(puts), defined?(local.puts), defined?(local + 1), defined?(puts(missing)), defined?(raise.size)]  # prints: ["method", nil, "method", nil, nil]
p [defined?(nil), defined?(self), defined?(local += 1), defined?([local, missing]), defined?(local && missing)]  # prints: ["nil", "self", "assignment", nil, "expression"]
p [local, $!]  # prints: [1, nil]

log = []
p [defined?(log.push(1).push(2).size), log]  # prints: ["method", [1, 2]]
"ab" =~ /(a)(x)?/
p [defined?($1), defined?($2), defined?($&)]  # prints: ["global-variable", nil, "global-variable"]

def probe = [defined?(yield), defined?(super)]
p [probe, probe {}]  # prints: [[nil, nil], ["yield", nil]]
