# IO's iterators and its methods that only combine others.

class IO
  include Enumerable
  include File::Constants

  class TimeoutError < IOError
  end
end
