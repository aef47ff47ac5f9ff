# `benchmark`, for a machine that has no standard library installed.

module Benchmark
  CAPTION = "      user     system      total        real\n"
  FORMAT = "%10.6u %10.6y %10.6t %10.6r\n"

  class Tms
    attr_reader :utime, :stime, :cutime, :cstime, :real, :label

    def initialize(utime = 0.0, stime = 0.0, cutime = 0.0, cstime = 0.0, real = 0.0, label = nil)
      @utime, @stime, @cutime, @cstime, @real, @label = utime, stime, cutime, cstime, real, label.to_s
    end

    def total = @utime + @stime + @cutime + @cstime
    def to_a = [@label, @utime, @stime, @cutime, @cstime, @real]
    def to_h = %i[label utime stime cutime cstime real].zip(to_a).to_h
    def to_s = format
    def +(other) = __combine(:+, other)
    def -(other) = __combine(:-, other)
    def *(other) = __combine(:*, other)
    def /(other) = __combine(:/, other)
    def add(&work) = self + Benchmark.measure(&work)

    def format(template = nil, *arguments)
      times = { "u" => @utime, "y" => @stime, "U" => @cutime, "Y" => @cstime, "t" => total, "r" => @real }
      text = (template || FORMAT).gsub(/%[-+.\d]*[nuyUYtr]/) do |directive|
        flags, letter = directive.chop, directive[-1]
        letter == "n" ? "#{flags}s" % @label : (letter == "r" ? "(#{flags}f)" : "#{flags}f") % times[letter]
      end
      template ? text % arguments : text
    end

    def __combine(operator, other)
      operands = Tms === other ? other.to_a.drop(1) : Array.new(5, other)
      Tms.new(*to_a.drop(1).zip(operands).map { |own, operand| own.public_send(operator, operand) })
    end
  end

  # Collects the blocks to be timed.
  class Job
    attr_reader :list

    def initialize = @list = []

    def report(label = "", &work)
      raise ArgumentError, "no block" unless work

      @list << [label.to_s, work]
      self
    end
    alias item report
  end

  # Times each block as it is given.
  class Report
    attr_reader :list

    def initialize = @list = []
    def report(label = "", &work) = Benchmark.measure(label, &work).tap { @list << it }
    alias item report
  end

  module_function

  def realtime
    start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    yield
    Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  end

  def ms(&work) = Benchmark.realtime(&work) * 1000

  def measure(label = "", &work)
    before = Process.times.to_a
    real = Benchmark.realtime(&work)
    Tms.new(*Process.times.to_a.zip(before).map { |now, earlier| now - earlier }, real, label)
  end

  def benchmark(caption = "", label_width = nil, format = nil, *labels)
    totals = yield(report = Report.new)
    width = [(label_width || 0) + 1, *report.list.map { it.label.size }].max
    print " " * width, caption unless caption.empty?
    report.list.each { print it.label.ljust(width), it.format(format) }
    totals.grep(Tms).each { print((labels.shift || it.label).ljust(width), it.format(format)) } if Array === totals
    report.list
  end

  def bm(label_width = 0, *labels, &reports) = Benchmark.benchmark(CAPTION, label_width, FORMAT, *labels, &reports)

  def bmbm(label_width = 0)
    yield(job = Job.new)
    width = [label_width, *job.list.map { |label, _| label.size }].max + 1
    row = ->(label, work) { Benchmark.measure(label, &work).tap { print label.ljust(width), it.format } }
    puts "Rehearsal ".ljust(width + CAPTION.size, "-")
    rehearsal = job.list.sum(Tms.new) { |label, work| row.call(label, work) }
    puts " #{rehearsal.format("total: %tsec")}".rjust(width + CAPTION.size, "-"), ""
    print " " * width, CAPTION
    job.list.map do |label, work|
      GC.start
      row.call(label, work)
    end
  end
end
