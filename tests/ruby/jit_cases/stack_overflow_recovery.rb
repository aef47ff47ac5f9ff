# Runaway recursion raises SystemStackError, runs the outer frames' ensure clauses, and leaves the program able to go on.
def descend(n) = n == 0 ? 0 : 1 + descend(n - 1)
def ping(n) = n == 0 ? :ping : pong(n - 1)
def pong(n) = n == 0 ? :pong : ping(n - 1)
def via_yield(n) = n == 0 ? 0.0 : once { via_yield(n - 1) } + 0.5
def once = yield

def tracked(n, state)
  state[:entered] += 1 if n > -1_000
  begin
    n == 0 ? :bottom : tracked(n - 1, state)
  ensure
    state[:left] += 1 if n > -1_000
  end
end

def overflow
  marker = 2.5
  yield
  :no_error
rescue SystemStackError => e
  [e.class, e.message, marker]
end

state = { entered: 0, left: 0 }
1_500.times { descend(20); ping(20); via_yield(20); tracked(20, state) }

2.times do
  p overflow { descend(-1) }, overflow { ping(-1) }, overflow { via_yield(-1) }, overflow { tracked(-1, state) }
  p state
  p [descend(5_000), ping(5_001), via_yield(1_000)]
end

# Each collection scans the whole of a stack that is nearly full.
# gc-stress: 50000
