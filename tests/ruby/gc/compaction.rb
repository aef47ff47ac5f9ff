# A method that cannot work here raises, and says so to a program that asks first, as on a CRuby that cannot compact.
p %i[start compact auto_compact auto_compact=].map { GC.respond_to?(_1) }  # prints: [true, false, false, false]
p GC.singleton_class.method_defined?(:compact)  # prints: false
p 3000.times.count { GC.respond_to?(:compact) }  # prints: 0

GC.compact  # raises: NotImplementedError: Rutile's collector never moves objects
