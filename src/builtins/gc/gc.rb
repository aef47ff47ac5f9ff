# The Ruby side of GC, and its profiler.

module GC
  # Marking and sweeping are never put off, so only `full_mark` makes a difference.
  def self.start(full_mark: true, immediate_mark: true, immediate_sweep: true) = Primitive.gc_start(full_mark)

  def garbage_collect(full_mark: true, immediate_mark: true, immediate_sweep: true) = Primitive.gc_start(full_mark)

  # Collections are always timed.
  def self.measure_total_time = !@ignores_time

  def self.measure_total_time=(measures)
    @ignores_time = !measures
  end

  # There is nothing to set, and unknown keys are ignored.
  def self.config(settings = nil)
    raise ArgumentError, "settings must be a Hash" unless settings.nil? || Primitive.is_hash(settings)
    raise ArgumentError, 'Attempting to set read-only key "Implementation"' if settings&.key?(:implementation)

    { implementation: "rutile" }
  end

  unavailable def self.compact = __cannot_move
  unavailable def self.auto_compact = __cannot_move

  unavailable def self.auto_compact=(_compacts)
    __cannot_move
  end

  def self.__cannot_move = raise(NotImplementedError, "Rutile's collector never moves objects")

  module Profiler
    def self.enabled? = !@start.nil?

    def self.enable
      @start = __reading if @start.nil?
      nil
    end

    def self.disable
      @recorded = __totals
      @start = nil
    end

    def self.clear
      @start &&= __reading
      @recorded = nil
    end

    def self.total_time = __totals[1] / 1e9

    def self.result
      count = __totals[0]
      count.zero? ? +"" : format("GC %d invokes, %.3f ms.\n", count, total_time * 1000)
    end

    def self.report(output = $stdout)
      output << result
      nil
    end

    def self.__reading = [GC.count, GC.total_time]

    def self.__totals
      recorded = @recorded || [0, 0]
      @start ? recorded.zip(__reading, @start).map { |earlier, now, start| earlier + now - start } : recorded
    end
  end
end
