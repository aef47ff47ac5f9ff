# PTY.open, PTY.spawn and PTY.check.

require "fcntl"

module PTY
  class ChildExited < RuntimeError
    def status = @status

    def __with(status)
      @status = status
      self
    end
  end

  def self.__pair
    master = IO.new(IO.sysopen("/dev/ptmx", File::RDWR | File::NOCTTY), "r+")
    slave = File.new(Primitive.pty_unlock(master.fileno), File::RDWR | File::NOCTTY)
    [master, slave].each { |io| io.sync = true }
  end

  def self.open
    pair = __pair
    return pair unless block_given?

    begin
      yield pair
    ensure
      pair.each(&:close)
    end
  end

  def self.check(pid, raises = false)
    _, status = Process.wait2(pid, Process::WNOHANG | Process::WUNTRACED)
    return status unless status && raises

    state = status.signaled? ? "signaled" : status.stopped? ? "stopped" : "exited"
    raise ChildExited.new("pty - #{state}: #{pid}").__with(status)
  rescue Errno::ECHILD
    nil
  end

  # A child that cannot start the command sends the reason through a pipe, which `exec` would have closed.
  def self.__start(terminal, command, options)
    failure, report = IO.pipe
    pid = fork do
      # The first terminal that the leader of a session opens becomes its own.
      Process.setsid
      own = File.new(terminal, "r+")
      exec(*command, in: own, out: own, err: own, **options)
    rescue StandardError => e
      report.write Marshal.dump(e)
    ensure
      exit!(127)
    end
    report.close
    return pid if (reason = failure.binmode.read).empty?

    Process.wait(pid)
    raise Marshal.load(reason)
  ensure
    [failure, report].each { |io| io&.close }
  end

  module_function

  def spawn(*command, **options)
    master, slave = PTY.__pair
    pid = PTY.__start(slave.path, command.empty? ? [ENV.fetch("SHELL", "/bin/sh")] : command, options)
    ends = %w[r w].map { |mode| File.new(master.fcntl(Fcntl::F_DUPFD_CLOEXEC, 3), mode, path: slave.path) }
    ends.last.sync = true
    [master, slave].each(&:close)
    return [*ends, pid] unless block_given?

    begin
      yield [*ends, pid]
      nil
    ensure
      Process.detach(pid)
    end
  ensure
    [master, slave].each { |io| io&.close }
  end

  def getpty(...) = PTY.spawn(...)
end
