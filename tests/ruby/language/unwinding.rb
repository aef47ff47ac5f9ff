# Every way of leaving runs each ensure clause once, and puts back $!.
def traced
  log = []
  [yield(log), log, $!]
end

def early(log)
  raise "first"
rescue RuntimeError
  begin
    return $!.message
  ensure
    log << $!.message
  end
ensure
  log << $!
end
p(traced { early(it) })  # prints: ["first", ["first", nil], nil]

def looping(log)
  turn = 0
  while true
    begin
      turn += 1
      next if turn == 1
      redo if turn == 2
      break 1 + (turn == 3 ? (break :inner) : 0)
    ensure
      log << turn
    end
  end
end
p(traced { looping(it) })  # prints: [:inner, [1, 2, 3], nil]

def retrying(log)
  log << :try
  raise IOError if log.size < 3
rescue ArgumentError, *[TypeError, IOError]
  retry
else
  :passed
ensure
  log << :done
end
p(traced { retrying(it) })  # prints: [:passed, [:try, :try, :try, :done], nil]

def from_block(log)
  [1, 2].each do |number|
    return number
  ensure
    log << :block
  end
ensure
  log << :method
end
p(traced { from_block(it) })  # prints: [1, [:block, :method], nil]

def failing_ensure(log)
  begin
    return :unreached
  rescue IOError
    log << :wrong_handler
  ensure
    log << :once
    raise IOError
  end
rescue IOError => e
  e.class
end
p(traced { failing_ensure(it) })  # prints: [IOError, [:once], nil]
p [1, (raise "no" rescue 2), [3].each { break it }]  # prints: [1, 2, 3]
p(-> { [1].each { return it }; 2 }.call)  # prints: 1
p(-> { break 3 }.call)  # prints: 3

def leaves_singleton_class
  class << Object.new
    return :inner
  end
  :outer
end
p leaves_singleton_class  # prints: :inner
