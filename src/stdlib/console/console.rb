# The io/console library.
class IO
  class ConsoleMode
    def raw(**options) = dup.raw!(**options)

    def raw!(min: nil, time: nil, intr: nil)
      raise ArgumentError, "true or false expected as intr: #{intr.inspect}" unless [nil, true, false].include?(intr)

      __raw(min || (time ? 0 : 1), ((time || 0) * 10).to_i, intr)
    end
  end

  def self.console(message = nil, *arguments)
    raise TypeError, "wrong argument type #{message.class} (expected Symbol)" unless message.nil? || Primitive.is_symbol(message)

    terminal = IO.__console(message != :close)
    return message ? terminal&.__send__(message, *arguments) : terminal unless message == :close

    terminal&.close
  end

  def self.__console(opens)
    @console = nil if @console&.closed?
    @console ||= (File.new("/dev/tty", File::RDWR).tap { |terminal| terminal.sync = true } if opens)
  rescue SystemCallError
    nil
  end

  def console_mode = Primitive.console_read_mode(self, ConsoleMode.allocate)

  def console_mode=(mode)
    Primitive.console_set_mode(self, mode)
  end

  def __in_mode(mode)
    previous = console_mode
    begin
      yield Primitive.console_set_mode(self, mode)
    ensure
      Primitive.console_set_mode(self, previous) unless closed?
    end
  end

  def raw(**options, &) = __in_mode(console_mode.raw!(**options), &)
  def raw!(**options) = Primitive.console_set_mode(self, console_mode.raw!(**options))
  def cooked(&) = __in_mode(console_mode.__cooked, &)
  def cooked! = Primitive.console_set_mode(self, console_mode.__cooked)
  def noecho(&) = __in_mode(console_mode.tap { |mode| mode.echo = false }, &)
  def echo? = console_mode.__echo?

  def echo=(echoes)
    self.console_mode = console_mode.tap { |mode| mode.echo = echoes }
  end

  # The scheduler does the waiting, so that other threads run meanwhile.
  def getch(min: nil, time: nil, intr: nil)
    is_timed = (min || (time ? 0 : 1)) == 0
    raw(intr: intr) { getc if !is_timed || wait_readable(time || 0) }
  end

  def getpass(prompt = nil)
    output = equal?($stdin) ? $stderr : self
    IO.__ask(output, prompt) { noecho(&:gets) }
  end

  def self.__ask(output, prompt)
    output.print(prompt) if prompt
    output.flush
    begin
      yield&.chomp
    ensure
      output.puts
    end
  end

  def winsize = Primitive.console_size(self)

  def winsize=(size)
    size = Array(size)
    raise ArgumentError, "wrong number of arguments (given #{size.size}, expected 2 or 4)" unless [0, 2, 4].include?(size.size)

    Primitive.console_set_size(self, size[0] || 0, size[1] || 0, size[2] || 0, size[3] || 0)
  end

  def iflush = Primitive.console_discard(self, true, false)
  def oflush = Primitive.console_discard(self, false, true)
  def ioflush = Primitive.console_discard(self, true, true)
  def ttyname = Primitive.console_name(self)
  def input_pending? = !wait_readable(0).nil?
  def beep = self << "\a"
  def goto(row, column) = self << "\e[#{Primitive.to_index(row) + 1};#{Primitive.to_index(column) + 1}H"
  def goto_column(column) = self << "\e[#{Primitive.to_index(column) + 1}G"
  def __move(count, forward, backward) = (count = Primitive.to_index(count)) == 0 ? self : self << "\e[#{count.abs}#{count > 0 ? forward : backward}"
  def cursor_up(count) = __move(count, "A", "B")
  def cursor_down(count) = __move(count, "B", "A")
  def cursor_right(count) = __move(count, "C", "D")
  def cursor_left(count) = __move(count, "D", "C")
  def scroll_forward(count) = __move(count, "S", "T")
  def scroll_backward(count) = __move(count, "T", "S")
  def erase_line(mode) = __erase(mode, 2, "line", "K")
  def erase_screen(mode) = __erase(mode, 3, "screen", "J")
  def clear_screen = erase_screen(2).goto(0, 0)

  def __erase(mode, most, what, letter)
    raise ArgumentError, "wrong #{what} erase mode: #{mode}" unless mode.nil? || (Primitive.is_integer(mode) && mode.between?(0, most))

    self << "\e[#{mode || 0}#{letter}"
  end

  def cursor
    raw do
      (self << "\e[6n").flush
      gets("R")&.match(/\e\[(\d+);(\d+)R\z/)&.captures&.map { |number| number.to_i - 1 }
    end
  end

  def cursor=(position)
    position.size == 2 ? goto(*position) : raise(ArgumentError, "expected 2D coordinate")
  end

  unavailable def pressed?(_key) = raise(NotImplementedError, "pressed?() function is unimplemented on this machine")
  unavailable def check_winsize_changed = raise(NotImplementedError, "check_winsize_changed() function is unimplemented on this machine")
end

if defined?(StringIO)
  StringIO.class_eval do
    def getch(*) = getc
    def getpass(prompt = nil) = IO.__ask(self, prompt) { gets }
  end
end
