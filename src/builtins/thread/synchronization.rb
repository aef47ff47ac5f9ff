# The Ruby side of Mutex, ConditionVariable and the queues.

class Thread
  class Mutex
    def synchronize
      raise ThreadError, "must be called with a block" unless block_given?

      Primitive.mutex_lock(self)
      begin
        yield
      ensure
        Primitive.mutex_unlock(self)
      end
    end
  end

  class ConditionVariable
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
    undef initialize_copy
  end

  class Queue
    def freeze = raise(TypeError, "cannot freeze #{inspect}")
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
    undef initialize_copy
  end

  class SizedQueue < Thread::Queue
  end
end
