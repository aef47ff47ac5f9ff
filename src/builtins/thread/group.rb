# ThreadGroup. Each thread knows its group, so a group keeps no list.

class ThreadGroup
  def list = Thread.list.select { |thread| equal?(thread.group) }
  def enclosed? = @is_enclosed || false

  def enclose
    @is_enclosed = true
    self
  end

  def add(thread)
    raise TypeError, "wrong argument type #{thread.class} (expected VM/thread)" unless Primitive.is_a(thread, Thread)

    __check_open("to")
    thread.group.__check_open("from")
    thread.__join_group(self)
    self
  end

  def __check_open(direction)
    raise ThreadError, "can't move #{direction} the frozen thread group" if frozen?
    raise ThreadError, "can't move #{direction} the enclosed thread group" if @is_enclosed
  end
end
