# Sizes and instants beyond what can be held are refused.
p((Time.at(0).strftime("a%#{2**64 - 1}Y") rescue $!.class))  # prints: Errno::ERANGE
Time.at(2**200)  # raises: RangeError: time out of range: more than 2**95 seconds from 1970
