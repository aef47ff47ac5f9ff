# Keeps an instance of each of 100,000 anonymous classes that define methods.
kept = Array.new(100_000) do |index|
  Class.new do
    attr_reader :t

    def initialize(value)
      @a = @b = @c = @d = @e = @f = @g = @h = @i = @j = @k = @l = @m = @n = @o = @p = @q = @r = @s = @t = value
    end
  end.new(index)
end
p kept.sum(&:t)
