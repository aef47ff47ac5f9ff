# Loaded on first use, since making a Struct would slow start-up.

Process::Tms = Struct.new(:utime, :stime, :cutime, :cstime)
