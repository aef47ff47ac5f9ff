# Changing the ids and limits of this process.

module Process
  module Sys
  end

  module UID
    def self.eid=(id)
      grant_privilege(id)
    end

    module_function

    def change_privilege(id) = Process::Sys.setresuid(id, id, id) || id
    def grant_privilege(id) = Process::Sys.setresuid(-1, id, from_name(id) == rid ? -1 : id) || id
    def re_exchange = Process::Sys.setresuid(eid, rid, rid) || eid
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&block) = Process.__switch(Process::UID, &block)
  end

  module GID
    def self.eid=(id)
      grant_privilege(id)
    end

    module_function

    def change_privilege(id) = Process::Sys.setresgid(id, id, id) || id
    def grant_privilege(id) = Process::Sys.setresgid(-1, id, from_name(id) == rid ? -1 : id) || id
    def re_exchange = Process::Sys.setresgid(eid, rid, rid) || eid
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&block) = Process.__switch(Process::GID, &block)
  end

  class << self
    def __switch(ids)
      previous = ids.eid
      raise Errno::EPERM if ids.rid == previous

      ids.eid = ids.rid
      return previous unless block_given?

      begin
        yield
      ensure
        ids.eid = previous
      end
    end

    # A number, or the name of a constant without its prefix.
    def __limit_constant(value, prefix, noun)
      name = Primitive.is_symbol(value) ? value.name : String.try_convert(value)
      return Primitive.to_int(value) unless name

      constant = constants.find { |known| known.name == prefix + name }
      constant ? const_get(constant) : raise(ArgumentError, "invalid resource #{noun}: #{name}")
    end

    def __max_groups = @max_groups || 65_536

    def __limit_groups(count)
      raise ArgumentError, "maxgroups #{count} should be positive" if count <= 0

      @max_groups = [count, 65_536].min
    end
  end

  module_function

  def uid=(id)
    Process::Sys.setresuid(id, -1, -1)
  end

  def euid=(id)
    Process::Sys.setresuid(-1, id, -1)
  end

  def gid=(id)
    Process::Sys.setresgid(id, -1, -1)
  end

  def egid=(id)
    Process::Sys.setresgid(-1, id, -1)
  end

  def groups=(groups)
    raise ArgumentError, "too many groups, #{Process.maxgroups} max" if groups.size > Process.maxgroups

    Primitive.process_set_groups(groups)
  end

  def maxgroups = Process.__max_groups

  def maxgroups=(count)
    Process.__limit_groups(Primitive.to_index(count))
  end

  def setpgrp = Process.setpgid(0, 0)
  def getrlimit(resource) = Primitive.process_limits(Process.__limit_constant(resource, "RLIMIT_", "name"))

  def setrlimit(resource, soft, hard = soft)
    soft, hard = [soft, hard].map { |limit| Process.__limit_constant(limit, "RLIM_", "value") }
    Primitive.process_set_limits(Process.__limit_constant(resource, "RLIMIT_", "name"), soft, hard)
  end
end
