def given = iterator?
p [given, given {}]  # prints: [false, true]
p Encoding::UNICODE_VERSION  # prints: "17.0.0"
