# Replays an event-sourced ledger with immutable values, pattern matching and refused transfers.
Money = Data.define(:cents, :currency) do
  include Comparable

  def +(other) = with(cents: cents + other.cents)
  def -(other) = with(cents: cents - other.cents)
  def *(other) = with(cents: (cents * other).round)
  def <=>(other) = cents <=> other.cents
end
Deposited = Data.define(:account, :amount)
Withdrawn = Data.define(:account, :amount)
Transferred = Data.define(:from, :to, :amount)
InterestPaid = Data.define(:account, :rate)

class Overdrawn < StandardError; end

class Ledger
  attr_reader :balances, :refused

  def initialize
    @balances = Hash.new(Money.new(0, :eur))
    @refused = 0
    @watchers = []
  end

  def watch(&watcher) = @watchers << watcher

  def apply(event)
    case event
    in Deposited[account, amount] then @balances[account] += amount
    in Withdrawn[account, amount] then take(account, amount)
    in Transferred(from:, to:, amount:) then @balances[to] += take(from, amount)
    in InterestPaid(account:, rate: 0.0..0.1 => rate) then @balances[account] *= 1 + rate
    end
    @watchers.each { |watcher| watcher.call(event) }
  rescue Overdrawn
    @refused += 1
  end

  private

  def take(account, amount)
    raise Overdrawn, "account #{account}" if @balances[account] < amount

    @balances[account] -= amount
    amount
  end
end

random = Random.new(3)
ledger = Ledger.new
kinds = Hash.new(0)
ledger.watch { |event| kinds[event.class] += 1 }
(900_000 * (ARGV[0] || 1).to_f).to_i.times do
  account = random.rand(2000)
  amount = Money.new(cents: random.rand(100..9000), currency: :eur)
  ledger.apply(
    case random.rand(10)
    when 0..3 then Deposited.new(account, amount)
    when 4..6 then Withdrawn.new(account, amount)
    when 7, 8 then Transferred.new(from: account, to: random.rand(2000), amount:)
    else InterestPaid.new(account, 0.001)
    end
  )
end
p ledger.refused, ledger.balances.values.max, kinds.sort_by { |kind, _| kind.name }
