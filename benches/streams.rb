# Times whole processes that read and write a lot of text, beside CRuby with YJIT.
#
#   RUBY=path/to/ruby target/release/rutile benches/streams.rb [MEGABYTES]
#
# The filters read a 200 MB log, and the others a million numbers, from standard input; all write to a file. The two Rubies
# take turns, the median of three runs (RUNS) counts, and their outputs must be the same.
require "digest"
require "rbconfig"
require "tmpdir"

WORDS = %w[the quick brown fox jumps over lazy dogs GET POST error warn].freeze
PROGRAMS = [
  [:log, "-ne", "print if /error.*fox/"],
  [:log, "-ne", 'puts $1 if %r{/item/(\d+)}'],
  [:log, "-ne", "BEGIN { total = 0 }; total += $_.split[1].to_i; END { p total }"],
  [:log, "-ane", "BEGIN { seen = Hash.new(0) }; seen[$F[3]] += 1; END { p seen }"],
  [:log, "-pe", 'gsub(/\d+/, "N")'],
  [:numbers, "-e", "while (line = gets) do puts line.to_i * 2 end"],
  [:numbers, "-e", "puts $stdin.read.split.map(&:to_i).sort"],
  [:numbers, "-e", '$stdin.each_line { printf("%d %.2f\n", _1.to_i, _1.to_f / 3) }']
].freeze

def write_inputs(folder, bytes)
  random = Random.new(1)
  File.write("#{folder}/numbers", Array.new(1_000_000) { "#{random.rand(10**9)}\n" }.join)
  File.open("#{folder}/log", "w") do |log|
    serial = 0
    while log.pos < bytes
      1000.times do
        words = WORDS.sample(6, random:).join(" ")
        log << "#{serial += 1} #{random.rand(1000)} 10.0.0.#{random.rand(256)} #{words} /item/#{random.rand(99_999)}\n"
      end
    end
  end
end

# The seconds, and a digest of the output.
def run(command, input, output)
  started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  system({ "LANG" => "C.UTF-8" }, *command, in: input, out: output, exception: true)
  [Process.clock_gettime(Process::CLOCK_MONOTONIC) - started, Digest::SHA256.file(output).hexdigest]
ensure
  File.delete(output)
end

Dir.mktmpdir do |folder|
  write_inputs(folder, Float(ARGV.fetch(0, 200)) * 1_000_000)
  rubies = [[RbConfig.ruby], [ENV.fetch("RUBY", "ruby"), "--yjit"]]
  puts "Rutile    YJIT  Ratio"
  PROGRAMS.each do |input, *arguments|
    turns = Array.new(Integer(ENV.fetch("RUNS", 3))) { rubies.map { run(_1 + arguments, "#{folder}/#{input}", "#{folder}/out") } }
    abort "different output from #{arguments.last}" unless turns.flatten(1).uniq(&:last).one?
    ours, theirs = turns.transpose.map { |runs| runs.map(&:first).sort[runs.size / 2] }
    printf("%6.2f  %6.2f  %4.1fx  %s '%s'\n", ours, theirs, theirs / ours, *arguments)
  end
end
