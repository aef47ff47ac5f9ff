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
