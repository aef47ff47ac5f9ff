# Times single operations beside CRuby with YJIT, and lists them worst first.
#
#   RUBY=path/to/ruby target/release/rutile benches/operations.rb [PATTERN...]
#
# A pattern picks operations by their file or their name. Each is repeated until CRuby takes 0.2 s (SECONDS_EACH), and the same
# number of times here; the two last results must agree.
require "rbconfig"

module Operations
  Operation = Struct.new(:name, :size, :setup)
  ALL = []

  # The block makes the input for a size, and answers a lambda that does the operation once.
  def self.define(name, sizes, setup)
    sizes.each { |size| ALL << Operation.new("#{name} (#{size})", size, setup) }
  end

  # Each operation gets a loop of its own, so that none inherits another's profile.
  def self.time(operation, count)
    run = operation.setup.call(operation.size)
    repeat = eval("->(run, count) { result = nil; count.times { result = run.call }; result }", binding, __FILE__, __LINE__)
    started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    result = repeat.call(run, count)
    [Process.clock_gettime(Process::CLOCK_MONOTONIC) - started, result]
  end

  # Prints the count, the seconds and a digest of the result for each operation. Without counts, it finds them.
  def self.measure(file, patterns, counts)
    load file
    target = Float(ENV.fetch("SECONDS_EACH", 0.2))
    ALL.select { |operation| patterns.empty? || patterns.any? { "#{File.basename(file)} #{operation.name}".include?(_1) } }.each do |operation|
      count = counts.shift || 1
      seconds, result = time(operation, count)
      while RUBY_ENGINE == "ruby" && seconds < target
        count = (count * (1.2 * target / seconds).clamp(1.2, 20)).ceil
        seconds, result = time(operation, count)
      end
      puts [operation.name, count, seconds, result.inspect.b.sum(32)].join("\t")
    end
  end

  def self.run(command, file, patterns, counts)
    output = IO.popen([{ "COUNTS" => counts.join(" ") }, *command, __FILE__, "--measure", file, *patterns], &:read)
    output.lines(chomp: true).map { _1.split("\t") }
  end

  def self.compare(patterns)
    rows = Dir[File.join(__dir__, "operations", "*.rb")].flat_map do |file|
      reference = run([ENV.fetch("RUBY", "ruby"), "--yjit"], file, patterns, [])
      ours = reference.empty? ? [] : run([RbConfig.ruby], file, patterns, reference.map { _1[1] })
      reference.zip(ours).map do |(name, count, theirs, expected), (_, _, seconds, actual)|
        next [0.0, "#{name}: #{seconds ? 'a different result' : 'no result'}"] unless actual == expected

        ratio = theirs.to_f / seconds.to_f
        [ratio, format("%6.2fx %12.1f ns  %s", ratio, seconds.to_f * 1e9 / count.to_i, name)]
      end
    end
    abort "no operation matches" if rows.empty?
    puts rows.sort.map(&:last)
    printf("%6.2fx geometric mean of %d\n", Math.exp(rows.sum { Math.log(_1.first) } / rows.size), rows.size)
  end
end

def operation(name, small: 8, large: 10_000, &setup) = Operations.define(name, [small, large], setup)

if ARGV.first == "--measure"
  Operations.measure(ARGV[1], ARGV.drop(2), ENV.fetch("COUNTS").split.map(&:to_i))
else
  Operations.compare(ARGV)
end
