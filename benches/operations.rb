# Times single operations beside CRuby with YJIT, and lists them worst first.
#
#   RUBY=path/to/ruby target/release/rutile benches/operations.rb [FILE.rb...] [PATTERN...]
#
# A pattern picks operations by their file or their name. Each is repeated until CRuby takes 0.2 s, and the same number
# of times here; the two last results must agree.
#
#   SECONDS_EACH=0.05   another time than 0.2 s
#   REFERENCE=file      keeps CRuby's times there, and takes only those that it lacks
#   CPU_TIME=1          counts the time on a processor, for a busy machine
require "rbconfig"

module Operations
  Operation = Struct.new(:name, :size, :setup)
  Timing = Struct.new(:count, :seconds, :digest)
  ALL = []
  CLOCK = ENV["CPU_TIME"] ? Process::CLOCK_THREAD_CPUTIME_ID : Process::CLOCK_MONOTONIC
  TARGET = Float(ENV.fetch("SECONDS_EACH", 0.2))

  # The block makes the input for a size, and answers a lambda that does the operation once.
  def self.define(name, sizes, setup)
    sizes.each { |size| ALL << Operation.new("#{name} (#{size})", size, setup) }
  end

  # Repeats an operation `planned` times, or else until the target is reached.
  def self.time(operation, planned)
    run = operation.setup.call(operation.size)
    # Each operation gets a loop of its own, so that none inherits another's profile.
    repeat = eval("->(run, count) { result = nil; count.times { result = run.call }; result }", binding, __FILE__, __LINE__)
    count, seconds, batch = 0, 0.0, planned || 1
    loop do
      started = Process.clock_gettime(CLOCK)
      result = repeat.call(run, batch)
      seconds += Process.clock_gettime(CLOCK) - started
      count += batch
      return Timing.new(count, seconds, result.inspect.b.sum(32).to_s) if planned || seconds >= TARGET

      batch = (count * (TARGET / seconds - 1).clamp(0.02, 10)).ceil
    end
  end

  def self.row(name, timing) = [name, *timing].join("\t")

  def self.parse(rows)
    rows.lines(chomp: true).to_h do |row|
      name, count, seconds, digest = row.split("\t")
      [name, Timing.new(count.to_i, seconds.to_f, digest)]
    end
  end

  # In a child: CRuby times what standard input has no row for, and Rutile repeats what it has.
  def self.measure(file, patterns)
    known = parse($stdin.read)
    $stdout.sync = true
    load file
    ALL.each do |operation|
      name = operation.name
      next unless patterns.empty? || patterns.any? { "#{File.basename(file)} #{name}".include?(_1) }

      puts row(name, RUBY_ENGINE == "ruby" && known[name] || time(operation, known[name]&.count))
    rescue StandardError, ScriptError => error
      warn "#{RUBY_ENGINE}: #{name}: #{error.inspect}"
    end
  end

  def self.run(command, file, patterns, known)
    IO.popen([*command, "-Eutf-8", __FILE__, "--measure", file, *patterns], "r+:utf-8") do |child|
      child.puts(known.map { row(*_1) })
      child.close_write
      parse(child.read)
    end
  end

  def self.reference(file, patterns)
    path = ENV["REFERENCE"]
    kept = path && File.exist?(path) ? parse(File.read(path, encoding: "utf-8")) : {}
    timings = run([ENV.fetch("RUBY", "ruby"), "--yjit"], file, patterns, kept)
    File.write(path, kept.merge(timings).map { "#{row(*_1)}\n" }.join) if path
    timings
  end

  def self.compare(files, patterns)
    files = Dir[File.join(__dir__, "operations", "*.rb")] if files.empty?
    rows = files.flat_map do |file|
      theirs = reference(file, patterns)
      ours = theirs.empty? ? {} : run([RbConfig.ruby], file, patterns, theirs)
      theirs.map do |name, expected|
        actual = ours[name]
        next [0.0, "#{name}: #{actual ? 'a different result' : 'no result'}"] unless actual&.digest == expected.digest

        ratio = expected.seconds / actual.seconds
        [ratio, format("%6.2fx %12.1f ns  %s", ratio, actual.seconds * 1e9 / actual.count, name)]
      end
    end
    abort "no operation matches" if rows.empty?
    puts rows.sort.map(&:last)
    printf("%6.2fx geometric mean of %d\n", Math.exp(rows.sum { Math.log(_1.first) } / rows.size), rows.size)
  end
end

def operation(name, small: 8, large: 10_000, &setup) = Operations.define(name, [small, large], setup)

if ARGV.first == "--measure"
  require_relative "support/expressions"
  Operations.measure(ARGV[1], ARGV.drop(2))
else
  Operations.compare(*ARGV.partition { _1.end_with?(".rb") && File.file?(_1) })
end
