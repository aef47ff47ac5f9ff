require "yaml"

settings = YAML.safe_load(<<~TEXT, aliases: true, permitted_classes: [Symbol])
  base: &base { port: 0x50, ratio: 1.5e+3, debug: no }
  live:
    <<: *base
    mode: :fast
    hosts:
      - "caf\\u00e9"
      - >-
        folded
        text
TEXT
p settings
Point = Struct.new(:x, :y)
puts settings.to_yaml, text = YAML.dump([Point.new(1, "2"), "a\nb\n", 1..3, Time.utc(2001, 2, 3)])
p YAML.unsafe_load(text)
begin
  YAML.load("a: [1")
rescue Psych::SyntaxError => e
  p e.message
end
