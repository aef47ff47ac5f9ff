# The JIT under its own name, and under YJIT's for programs that switch that on.

class RubyVM
  module JIT
  end

  module YJIT
    def self.enable(call_threshold: nil, mem_size: nil, stats: false, log: false)
      JIT.enable(call_threshold:, mem_size: mem_size&.clamp(..128))
    end

    def self.enabled? = JIT.enabled?
    def self.runtime_stats = (JIT.stats if enabled?)
    def self.reset_stats! = JIT.reset_stats!
    def self.disasm(callable) = JIT.disasm(callable)
  end
end
