# Every directive, with flags, widths and precisions.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

%w[%d %+5d %-5d| %05d %.3d %x %#X %#o %08b %+x].each { |template| p([0, 42, -42, 2**65].map { |n| format(template, n) }) }
%w[%f %.0f %.2f %+08.1f %e %.3g %#g %a].each { |template| p([0.0, -2.5, 0.125, 1e21, 1e-7].map { |n| format(template, n) }) }
p format("%d %.2f %.20f %5.1f", -1.5, 2r / 3, 10**20, Float::INFINITY)
p format("%3s|%-3s|%.1s|%p|%c%c|%%", "é", :a, "語a", nil, 233, "xy"), format("%2$s %1$*3$d", 1, "a", 4)
p format("%<a>05.1f %{b}", a: 1.25, b: [1])
show { format("%d") }
show { format("%y", 1) }
show { format("%1$d %d", 1) }
show { format("%<a>d", b: 1) }
show { format("%d", "x") }
