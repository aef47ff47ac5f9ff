# The core exception classes. Their details are hidden instance variables, which `Error::with` can set.

class Exception
  def cause = @cause
end

class NoMemoryError < Exception
end

class ScriptError < Exception
end

class SecurityError < Exception
end

class SignalException < Exception
  def signo = @signo
  def signm = message
end

class StandardError < Exception
end

class SystemExit < Exception
  def status = @status
  def success? = !@status || @status == 0
end

class SystemStackError < Exception
end

class Interrupt < SignalException
end

class LoadError < ScriptError
  def path = @path
end

class NotImplementedError < ScriptError
end

class SyntaxError < ScriptError
  def path = @path
end

class ArgumentError < StandardError
end

class EncodingError < StandardError
end

class FiberError < StandardError
end

class IOError < StandardError
end

class IndexError < StandardError
end

class LocalJumpError < StandardError
  def exit_value = @exit_value
  def reason = @reason
end

class NameError < StandardError
  def name = @name
end

class NoMatchingPatternError < StandardError
end

class RangeError < StandardError
end

class RegexpError < StandardError
end

class RuntimeError < StandardError
end

class SystemCallError < StandardError
  def errno = @errno
end

class ThreadError < StandardError
end

class TypeError < StandardError
end

class ZeroDivisionError < StandardError
end

class UncaughtThrowError < ArgumentError
  def tag = @tag
  def value = @value
end

class EOFError < IOError
end

class KeyError < IndexError
end

class StopIteration < IndexError
  def result = @result
end

class ClosedQueueError < StopIteration
end

class NoMethodError < NameError
  def args = @args
  def private_call? = @private_call ? true : false
end

class NoMatchingPatternKeyError < NoMatchingPatternError
end

class FloatDomainError < RangeError
end

class FrozenError < RuntimeError
end

# The rest come from a table. These are here because other core classes descend from them.
module Errno
  class EAGAIN < SystemCallError
  end

  class EINPROGRESS < SystemCallError
  end
end

module Warning
  extend Warning
end

class Thread
  class Backtrace
    class Location
    end
  end
end
