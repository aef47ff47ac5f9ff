# IO's iterators and its methods that only combine others.

class IO
  include Enumerable

  class TimeoutError < IOError
  end
end
