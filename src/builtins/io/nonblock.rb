# The io/nonblock library.

class IO
  def nonblock? = Primitive.descriptor_flags(fileno) & NONBLOCK != 0

  def nonblock=(enabled)
    flags = Primitive.descriptor_flags(fileno)
    fcntl(4, enabled ? flags | NONBLOCK : flags & ~NONBLOCK) # F_SETFL
    self
  end

  def nonblock(enabled = true)
    raise ArgumentError, "called without block" unless block_given?

    previous = nonblock?
    begin
      self.nonblock = enabled
      yield self
    ensure
      self.nonblock = previous
    end
  end
end
