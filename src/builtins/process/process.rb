# Ending this process, and signalling and waiting for others.

module Process
  class << self
    def exit(status = true) = raise(SystemExit.new(__exit_code(status), "exit"))

    def abort(message = Primitive.undefined)
      if Primitive.is_undefined(message)
        $!&.__report
        raise SystemExit.new(1, "exit")
      end
      message = Primitive.implicit_string(message)
      Primitive.io_puts($stderr, [message])
      raise SystemExit.new(1, message)
    end

    def __exit_code(status)
      return 0 if Primitive.same(status, true)

      Primitive.same(status, false) ? 1 : Primitive.to_index(status)
    end
  end
end

module Kernel
  module_function

  def exit(status = true) = Process.exit(status)
  def abort(message = Primitive.undefined) = Process.abort(message)
end
