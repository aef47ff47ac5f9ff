# A protected method answers only callers that are a kind of its owner, and never `public_send`.
def outcomes = Array.new(300) { yield rescue $!.class }.uniq

class Object
  protected def everywhere = 1
end
p outcomes { public_send(:everywhere) }, outcomes { 0.everywhere }

class Account
  def both(other) = [other.balance, (other.public_send(:balance) rescue $!.class)]
  protected def balance = 2

  class << self
    def ask(other) = other.rate
    protected def rate = 3
  end
end
Savings = Class.new(Account)
Stranger = Class.new { def self.ask(other) = other.rate }
p(outcomes { Account.new.both(Account.new) })
p outcomes { Savings.ask(Account) }, outcomes { Account.ask(Savings) }, outcomes { Stranger.ask(Account) }

single = Object.new
class << single
  def ask(other) = other.secret
  protected def secret = 4
end
copy = single.clone
p outcomes { single.secret }, outcomes { single.ask(single) }, outcomes { copy.ask(copy) }, outcomes { copy.ask(single) }
p(outcomes { Account.dup.then { it.ask(it) } })
