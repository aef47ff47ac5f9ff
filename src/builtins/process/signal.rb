# What each signal does: the commands that `trap` has registered.

module Signal
  class << self
    def __commands = @commands ||= {}

    def __number(signal)
      name = Primitive.is_symbol(signal) ? signal.name : String.try_convert(signal)
      raise ArgumentError, "bad signal type: '#{Primitive.class_of(signal)}'" unless name

      bare = name.delete_prefix("-").delete_prefix("SIG")
      number = list[bare] || raise(ArgumentError, "unsupported signal 'SIG#{bare}'")
      name.start_with?("-") ? -number : number
    end

    def __trappable(signal)
      unless Primitive.is_integer(signal) || Primitive.is_symbol(signal) || signal.respond_to?(:to_str)
        raise ArgumentError, "bad signal type #{Primitive.class_of(signal)}"
      end

      number = Primitive.is_integer(signal) ? signal : __number(signal)
      raise ArgumentError, "negative signal name: #{signal}" if number < 0 && !Primitive.is_integer(signal)
      raise ArgumentError, "invalid signal number (#{number})" unless number.between?(0, 64)

      name = signame(number)
      raise ArgumentError, "can't trap reserved signal: SIG#{name}" if %w[SEGV BUS ILL FPE VTALRM].include?(name)
      raise Errno::EINVAL, "SIG#{name}" if name == "KILL" || name == "STOP"

      number
    end

    def __trap(signal, command)
      number = __trappable(signal)
      command = command.name if Primitive.is_symbol(command)
      if Primitive.is_string(command)
        command = { "" => "IGNORE", "SIG_IGN" => "IGNORE", "SIG_DFL" => "DEFAULT" }.fetch(command, command)
      end
      dispositions = { nil => :ignore, "IGNORE" => :ignore, "DEFAULT" => :default, "SYSTEM_DEFAULT" => :system }
      disposition = dispositions.fetch(command, :catch)
      before = number == 0 ? :default : Primitive.signal_disposition(number, disposition)
      previous = __commands.fetch(number) { { ignore: "IGNORE", default: "DEFAULT", system: "SYSTEM_DEFAULT" }[before] }
      __commands[number] = command
      previous
    end

    def __deliver(number)
      case (command = __commands.fetch(number, "DEFAULT"))
      when nil, "IGNORE", "SYSTEM_DEFAULT" then nil
      when "DEFAULT"
        raise(signame(number) == "INT" ? Interrupt.new("") : SignalException.new(number)) unless number == 0
      when "EXIT" then Kernel.exit
      when String then TOPLEVEL_BINDING.eval(command)
      else command.call(number)
      end
    end
  end

  module_function

  def signame(number) = Signal.list.key(Primitive.to_index(number))

  def trap(signal, command = Primitive.undefined, &block)
    if Primitive.is_undefined(command)
      command = block || raise(ArgumentError, "tried to create Proc object without a block")
    end
    Signal.__trap(signal, command)
  end
end

module Kernel
  module_function

  def trap(...) = Signal.trap(...)
end
