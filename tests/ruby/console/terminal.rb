# io/console, on a new pseudo-terminal.
require "stringio"
require "io/console"
require "io/console/size"

keyboard = File.open("/dev/ptmx", File::RDWR | File::NOCTTY)
keyboard.sync = true
keyboard.ioctl(0x40045431, [0].pack("i")) # TIOCSPTLCK
keyboard.ioctl(0x80045430, number = [0].pack("i")) # TIOCGPTN
terminal = File.open("/dev/pts/#{number.unpack1('i')}", File::RDWR | File::NOCTTY)
terminal.sync = true

terminal.winsize = [30, 100]
p terminal.winsize, terminal.ttyname == terminal.path, IO.default_console_size.size
p terminal.echo?, terminal.noecho(&:echo?), terminal.raw(&:echo?), terminal.raw { terminal.cooked(&:echo?) }, terminal.echo?
saved = terminal.console_mode
terminal.raw!
keyboard.write("q")
p terminal.getch
terminal.goto(1, 2).cursor_up(2).cursor_left(-1).erase_line(1).clear_screen
p keyboard.read(28)
keyboard.write("\e[3;4R")
p terminal.cursor, keyboard.read(4)
terminal.console_mode = saved
typist = Thread.new { keyboard.read(2) && keyboard.write("secret\n") }
p terminal.getpass("? "), typist.join && terminal.echo?, StringIO.new("k").getch
IO.pipe { |pipe, _| p((pipe.winsize rescue $!.class), (pipe.raw {} rescue $!.class), pipe.ttyname) }
