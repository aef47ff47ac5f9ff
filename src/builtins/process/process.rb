# Ending this process, and signalling and waiting for others.

module Process
  class Status
    class << self
      undef new

      def wait(pid = -1, flags = 0)
        __wait(pid, flags || 0)
      rescue Errno::ECHILD
        __new(-1, 0)
      end

      def __wait(pid, flags)
        scheduler = Fiber.current_scheduler
        unless scheduler.respond_to?(:process_wait) && Primitive.to_index(flags) & Process::WNOHANG == 0
          found = Primitive.process_wait(pid, flags)
          return found && __new(*found)
        end
        status = scheduler.process_wait(pid, flags)
        unless Primitive.is_a(status, Process::Status)
          raise TypeError, "wrong argument type #{Primitive.operand_name(status)} (expected Process::Status)"
        end

        status.pid < 0 ? raise(Errno::ECHILD) : status
      end

      def __new(pid, bits) = Primitive.allocate(Process::Status).__fill(pid, bits)
    end

    def __fill(pid, bits)
      @pid = pid
      @bits = bits
      self
    end

    def pid = @pid
    def to_i = @bits
    def ==(other) = @bits == (Primitive.is_a(other, Process::Status) ? other.to_i : other)
    def exited? = @bits & 0x7f == 0
    def stopped? = @bits & 0xff == 0x7f
    def signaled? = !exited? && @bits & 0x7f != 0x7f
    def coredump? = signaled? && @bits & 0x80 != 0
    def exitstatus = exited? ? @bits >> 8 & 0xff : nil
    def stopsig = stopped? ? @bits >> 8 & 0xff : nil
    def termsig = signaled? ? @bits & 0x7f : nil
    def success? = exited? ? exitstatus == 0 : nil
    def to_s = "pid #{@pid} #{__outcome}"
    def inspect = "#<#{Primitive.class_of(self)}: #{self}>"

    def __outcome
      return "exit #{exitstatus}" if exited?

      number = stopsig || termsig
      name = Signal.signame(number)
      signal = name ? "SIG#{name} (signal #{number})" : "signal #{number}"
      "#{'stopped ' if stopped?}#{signal}#{' (core dumped)' if coredump?}"
    end
  end

  class Waiter < Thread
    class << self
      undef new
    end

    def pid = self[:pid]
  end

  class << self
    def last_status = $?
    def __script_name = @script_name

    def fork(&block)
      pid = Primitive.to_index(Process._fork)
      return pid if pid != 0

      Primitive.process_finish_with(block) if block
    end

    def exit!(status = false)
      status = __exit_code(status)
      Primitive.process_flush
      Primitive.process_end(status)
    end

    def __reap(pid) = Primitive.set_last_status(Process::Status.wait(pid))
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

  module_function

  def wait(pid = -1, flags = 0) = Primitive.set_last_status(Process::Status.__wait(pid, flags || 0))&.pid
  def wait2(pid = -1, flags = 0) = (pid = Process.wait(pid, flags)) && [pid, $?]
  alias waitpid wait
  alias waitpid2 wait2

  class << self
    alias waitpid wait
    alias waitpid2 wait2
  end

  def waitall
    children = []
    children << Process.wait2 while true
  rescue Errno::ECHILD
    children
  end

  def detach(pid)
    pid = Primitive.to_index(pid)
    Process::Waiter.start { Process.__reap(pid) }.tap { |waiter| waiter[:pid] = pid }
  end

  def kill(signal, pid, *others)
    signal = Signal.__number(signal) unless Primitive.is_integer(signal)
    [pid, *others].each { |each| Primitive.signal_send(signal < 0 ? -Primitive.to_index(each) : each, signal.abs) }.size
  end

  def daemon(keeps_directory = nil, keeps_streams = nil)
    Primitive.boolean_option(keeps_directory || false, :nochdir)
    Primitive.boolean_option(keeps_streams || false, :noclose)
    Primitive.process_end(0) if Primitive.process_fork != 0
    Process.setsid
    Primitive.process_end(0) if Primitive.process_fork != 0
    Dir.chdir("/") unless keeps_directory
    [STDIN, STDOUT, STDERR].each { |io| io.reopen(File::NULL, "r+") } unless keeps_streams
    0
  end

  def times = Process::Tms.new(*Primitive.process_times)
  def argv0 = Process.__script_name

  def setproctitle(title)
    Primitive.set_title(title)
    title
  end

  def warmup
    GC.start
    true
  end
end

module Kernel
  module_function

  def fork(&block) = Process.fork(&block)
  def exit(status = true) = Process.exit(status)
  def exit!(status = false) = Process.exit!(status)
  def abort(message = Primitive.undefined) = Process.abort(message)
end
