# Children's output keeps its place among ours, and their status comes back.
print "first "
system("echo second")
p `echo "a b" | tr a-z A-Z`, system("exit 3"), $?.exitstatus, system("no-such-program-anywhere")
p IO.popen([{ "WORD" => "a; b" }, "sh", "-c", 'echo "$WORD" >&2', { err: %i[child out] }], &:read)
IO.popen("sort", "r+") do |sort|
  sort.puts %w[b a]
  sort.close_write
  p sort.readlines
end
Process.wait(fork { puts "forked" or exit 5 })
p $?.exitstatus
Process.kill(:KILL, pid = spawn("sleep", "10"))
p Process.wait2(pid)[1].termsig
