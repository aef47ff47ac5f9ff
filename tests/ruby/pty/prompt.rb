# The prompt, on a pseudo-terminal: completion, several lines, errors, Ctrl-C and Ctrl-D.
require "pty"
require "rbconfig"

PTY.open { |master, slave| p slave.tty?, slave.write("hi\n"), master.gets }
# prints: true
# prints: 3
# prints: "hi\r\n"
PTY.spawn("/no/such/program") # raises: Errno::ENOENT: No such file or directory - /no/such/program

# A shell's background job ignores SIGINT, and the child would inherit that.
trap("INT", "DEFAULT")
screen, keys, pid = PTY.spawn({ "HOME" => "/dev/null", "TERM" => "xterm" }, *ENV.fetch("EMULATOR", "").split, RbConfig.ruby)
answer = lambda do |typed, pattern|
  keys.write typed
  shown = +""
  shown << screen.readpartial(4096) until shown.match?(pattern)
  shown[pattern, 1]
end
result = /=> (.*?)\r\n.*>> /m
answer.call("", />> /)
puts answer.call("'abc'.upca\t\r", result) # prints: "ABC"
puts answer.call("def twice(x)\r  x * 2\rend; twice 4\r", result) # prints: 8
answer.call("raise Exception, \"odd\".upcase\r", /ODD.*>> /m)
answer.call("puts 6 * 7; sleep\r", /42\r/)
puts answer.call("\x03", /(Interrupt).*>> /m) # prints: Interrupt
puts answer.call("twic\t _\r", result) # prints: 16
keys.write "\x04"
p Process.wait2(pid).last.success? # prints: true
