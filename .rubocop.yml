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
Lint/AmbiguousBlockAssociation: { Exclude: [tests/**/*, benches/**/*] }
Lint/BinaryOperatorWithIdenticalOperands: { Exclude: [tests/**/*] }
Lint/DuplicateMethods: { Exclude: [tests/**/*] }
Lint/EmptyExpression: { Exclude: [tests/**/*] }
Lint/EmptyInterpolation: { Exclude: [tests/**/*] }
Lint/FlipFlop: { Exclude: [tests/**/*] }
Lint/ImplicitStringConcatenation: { Exclude: [tests/**/*] }
Lint/LiteralAsCondition: { Exclude: [tests/**/*] }
Lint/LiteralInInterpolation: { Exclude: [tests/**/*] }
Lint/Loop: { Exclude: [tests/**/*] }
Lint/ParenthesesAsGroupedExpression: { Exclude: [tests/**/*] }
Lint/RedundantSplatExpansion: { Exclude: [tests/**/*] }
Lint/RescueException: { Exclude: [tests/**/*] }
Lint/ShadowingOuterLocalVariable: { Exclude: [tests/**/*] }
Lint/StructNewOverride: { Exclude: [tests/**/*, benches/**/*] }
Lint/NestedPercentLiteral: { Exclude: [tests/**/*] }
Lint/FormatParameterMismatch: { Exclude: [tests/**/*] }
Lint/UnusedBlockArgument: { Exclude: [tests/**/*] }
Lint/UselessAssignment: { Exclude: [tests/**/*] }
Lint/DeprecatedClassMethods: { Exclude: [tests/**/*] }
Lint/ConstantDefinitionInBlock: { Exclude: [tests/**/*] }

# The core library must have CRuby's hierarchy, method owners and results, even those of `initialize`.
Lint/InheritException: { Exclude: [src/**/*] }
Lint/MissingSuper: { Exclude: [src/**/*] }
Lint/ReturnInVoidContext: { Exclude: [src/**/*] }
Lint/FloatComparison: { Exclude: [src/**/*, tests/**/*] }
Lint/RedundantRequireStatement: { Exclude: [src/**/*, tests/**/*] }
Lint/UnreachableLoop: { Exclude: [src/**/*, tests/**/*] }
Lint/UselessMethodDefinition: { Exclude: [src/**/*, tests/**/*] }
Lint/Void: { Exclude: [src/**/*, tests/**/*] }

# A keyword cannot be renamed to show that it is unused.
Lint/UnusedMethodArgument:
  AllowUnusedKeywordArguments: true
  Exclude: [tests/**/*]

# The workloads stay as they were first measured.
Lint/PercentStringArray:
  Exclude: [benches/workloads/*]

# Layout, not a fault.
Lint/ElseLayout: { Enabled: false }
