# Only the Lint cops: faults, not style.
AllCops:
  # The newest syntax that Debian's RuboCop parses.
  TargetRubyVersion: 3.2
  DisabledByDefault: true
  SuggestExtensions: false
  NewCops: disable
  Exclude:
    - target/**/*

Lint:
  Enabled: true

# Tests use odd corners of the language on purpose.
Lint/AmbiguousBlockAssociation: &not_in_tests
  Exclude: [tests/**/*]
Lint/BinaryOperatorWithIdenticalOperands: *not_in_tests
Lint/DuplicateMethods: *not_in_tests
Lint/EmptyExpression: *not_in_tests
Lint/EmptyInterpolation: *not_in_tests
Lint/FlipFlop: *not_in_tests
Lint/ImplicitStringConcatenation: *not_in_tests
Lint/LiteralAsCondition: *not_in_tests
Lint/LiteralInInterpolation: *not_in_tests
Lint/Loop: *not_in_tests
Lint/ParenthesesAsGroupedExpression: *not_in_tests
Lint/RedundantSplatExpansion: *not_in_tests
Lint/RescueException: *not_in_tests
Lint/ShadowingOuterLocalVariable: *not_in_tests
Lint/StructNewOverride: *not_in_tests
Lint/UnusedBlockArgument: *not_in_tests
Lint/UselessAssignment: *not_in_tests

# The core library must have CRuby's hierarchy, method owners and results, even those of `initialize`.
Lint/InheritException: &not_in_core
  Exclude: [src/**/*]
Lint/MissingSuper: *not_in_core
Lint/ReturnInVoidContext: *not_in_core
Lint/UselessMethodDefinition: *not_in_core
Lint/FloatComparison: &not_in_core_or_tests
  Exclude: [src/**/*, tests/**/*]
Lint/RedundantRequireStatement: *not_in_core_or_tests
Lint/UnreachableLoop: *not_in_core_or_tests
Lint/Void: *not_in_core_or_tests

# A keyword cannot be renamed to show that it is unused.
Lint/UnusedMethodArgument:
  AllowUnusedKeywordArguments: true

# The workloads stay as they were first measured.
Lint/PercentStringArray:
  Exclude: [benches/workloads/*]
