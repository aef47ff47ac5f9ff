# Data turns positional arguments into keywords, for its own `initialize` and for a program's.
def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

Money = Data.define(:amount, :unit)
Span = Data.define(:begin, :end)
attempt { [Money.new(1, :eur), Money.new(unit: :eur, amount: 1), Money.new("amount" => 1, "unit" => 2), Money[1, 2], Span.new(1, 2)] }
attempt { Money.new(1) }
attempt { Money.new }
attempt { Money.new(1, 2, 3) }
attempt { Money.new(amount: 1, unit: 2, rate: 3) }

money = Money.new(1, :eur)
attempt { [money.with(amount: 2), money.with.equal?(money), money.frozen?, money.dup.frozen?, Span.new(1, 2).with(end: 3)] }
attempt { money.with(rate: 1) }
attempt { money.with(1) }
attempt { money in { amount: Integer => amount } and money in [_, unit] and [amount, unit] }

Length = Data.define(:value, :unit) do
  def initialize(value:, unit: :m, scale: 1) = super(value: value * scale, unit:)
end
attempt { [Length.new(2), Length.new(value: 2, scale: 10), Length.new(2, :km).with(value: 3), Data.define.new] }
