# IO::Buffer, loaded on first use: a span of a String or a mapping. A slice also remembers the buffer that it came from.

class IO
  class Buffer
    include Comparable

    class LockedError < RuntimeError
    end

    class AllocationError < RuntimeError
    end

    class AccessError < RuntimeError
    end

    class InvalidatedError < RuntimeError
    end

    class MaskError < ArgumentError
    end

    PAGE_SIZE = Primitive.page_size
    DEFAULT_SIZE = PAGE_SIZE * 16
    EXTERNAL, INTERNAL, MAPPED, SHARED, LOCKED, PRIVATE, READONLY = 1, 2, 4, 8, 32, 64, 128
    LITTLE_ENDIAN, BIG_ENDIAN, HOST_ENDIAN, NETWORK_ENDIAN = 4, 8, 4, 8

    class << self
      def for(string, &block)
        string = Primitive.implicit_string(string)
        return allocate.__hold(string.b.freeze, 0, string.bytesize, EXTERNAL | READONLY) unless block

        allocate.__hold(string, 0, string.bytesize, string.frozen? ? EXTERNAL | READONLY : EXTERNAL).__lend(&block)
      end

      def string(length, &block)
        raise TypeError, "not an Integer" unless Primitive.is_integer(length)
        raise ArgumentError, "negative string size (or size too big)" if length < 0
        raise LocalJumpError, "no block given" unless block

        ("\0".b * length).tap { |string| self.for(string, &block) }
      end

      def map(file, size = nil, offset = 0, flags = 0)
        available = file.size
        raise ArgumentError, "Size can't be zero!" if size && __amount(size, "Size") == 0
        raise ArgumentError, "Invalid negative or zero file size!" if available == 0
        raise ArgumentError, "Size can't be larger than file size!" if size && size > available

        offset = __amount(Primitive.to_index(offset), "Offset")
        size ||= available - offset
        raise ArgumentError, "Offset too large!" if size < 0 || offset + size > available

        is_shared = flags & PRIVATE == 0
        memory = Primitive.memory_map(file.fileno, size, offset, flags & READONLY == 0, is_shared)
        allocate.__hold(memory, 0, size, MAPPED | flags & READONLY | (is_shared ? EXTERNAL | SHARED : PRIVATE))
      end

      def size_of(type)
        Primitive.is_array(type) ? type.sum { |each| size_of(each) } : [0].pack(__directive(type)).bytesize
      end

      def __directive(type)
        @directives ||= { U8: "C", S8: "c", u16: "S<", U16: "S>", s16: "s<", S16: "s>", u32: "L<", U32: "L>",
                          s32: "l<", S32: "l>", u64: "Q<", U64: "Q>", s64: "q<", S64: "q>",
                          f32: "e", F32: "g", f64: "E", F64: "G" }
        @directives[type] || raise(ArgumentError, "Invalid type name!")
      end

      def __amount(value, noun)
        raise TypeError, "not an Integer" unless Primitive.is_integer(value)

        value < 0 ? raise(ArgumentError, "#{noun} can't be negative!") : Primitive.to_index(value)
      end
    end

    def initialize(size = DEFAULT_SIZE, flags = nil)
      return __hold(nil, 0, 0, 0) if Buffer.__amount(size, "Size") == 0

      flags = flags ? Buffer.__amount(flags, "Flags") : (size < PAGE_SIZE ? INTERNAL : MAPPED)
      raise AllocationError, "Could not allocate buffer!" if flags.nobits?(INTERNAL | MAPPED)

      is_shared = flags.anybits?(SHARED)
      memory = flags.anybits?(INTERNAL) ? "\0".b * size : Primitive.memory_map(-1, size, 0, true, is_shared)
      __hold(memory, 0, size, flags)
    end

    def __hold(memory, start, size, flags, parent = nil)
      @memory, @start, @size, @flags, @parent = memory, start, size, flags, parent
      self
    end

    def __lend
      yield self
    ensure
      __hold(nil, 0, 0, 0)
    end

    def size = @size
    def empty? = @size == 0
    def null? = Primitive.same(@memory, nil)
    def valid? = !@parent || @parent.__covers?(@memory, @start + @size)
    def __covers?(memory, size) = Primitive.same(@memory, memory) && size <= @size
    def external? = @flags.anybits?(EXTERNAL)
    def internal? = @flags.anybits?(INTERNAL)
    def mapped? = @flags.anybits?(MAPPED)
    def shared? = @flags.anybits?(SHARED)
    def locked? = @flags.anybits?(LOCKED)
    def private? = @flags.anybits?(PRIVATE)
    def readonly? = @flags.anybits?(READONLY)

    def locked
      raise LockedError, "Buffer already locked!" if locked?

      begin
        @flags |= LOCKED
        yield self
      ensure
        @flags &= ~LOCKED
      end
    end

    def free
      raise LockedError, "Buffer is locked!" if locked?

      Primitive.memory_release(@memory) unless @parent
      __hold(nil, 0, 0, 0)
    end

    def transfer
      raise LockedError, "Cannot transfer ownership of locked buffer!" if locked?

      Primitive.class_of(self).allocate.__hold(@memory, @start, @size, @flags, @parent).tap { __hold(nil, 0, 0, 0) }
    end

    def resize(size)
      Buffer.__amount(size, "Size")
      raise LockedError, "Cannot resize locked buffer!" if locked?
      raise AccessError, "Cannot resize external buffer!" if external?
      raise Errno::EINVAL, "rb_io_buffer_resize:mremap" if mapped? && size == 0

      kept = get_string(0, [size, @size].min)
      flags = @flags.anybits?(INTERNAL | MAPPED) ? @flags : nil
      free
      initialize(size, flags)
      Primitive.memory_write(@memory, 0, kept) unless kept.empty?
      self
    end

    def slice(offset = 0, length = nil)
      length = __span(offset, length)
      parent = @parent || (external? && Primitive.is_string(@memory) ? nil : self)
      Primitive.class_of(self).allocate.__hold(@memory, @start + offset, length, @flags & READONLY, parent)
    end

    # The length of a span that is in bounds.
    def __span(offset, length)
      Buffer.__amount(offset, "Offset")
      raise ArgumentError, "The given offset is bigger than the buffer size!" if length.nil? && offset > @size
      raise InvalidatedError, "Buffer has been invalidated!" unless valid?

      length = length ? Buffer.__amount(length, "Length") : @size - offset
      offset + length > @size ? raise(ArgumentError, "Specified offset+length is bigger than the buffer size!") : length
    end

    def get_string(offset = 0, length = nil, encoding = nil)
      length = __span(offset, length)
      bytes = length == 0 ? String.new : Primitive.memory_read(@memory, @start + offset, length)
      encoding ? bytes.force_encoding(encoding) : bytes
    end

    def set_string(string, offset = 0, length = nil, source_offset = 0)
      string = Primitive.implicit_string(string)
      raise AccessError, "Buffer is not writable!" if readonly? || frozen?

      Buffer.__amount(source_offset, "Offset")
      raise ArgumentError, "The given source offset is bigger than the buffer size!" if source_offset > string.bytesize

      length = __span(offset, length || (string.bytesize - source_offset))
      if source_offset + length > string.bytesize
        raise ArgumentError, "Specified source offset+length is bigger than the buffer size!"
      end

      length == 0 ? 0 : Primitive.memory_write(@memory, @start + offset, string.byteslice(source_offset, length))
    end

    def copy(source, offset = 0, length = nil, source_offset = 0)
      set_string(__other(source).get_string, offset, length, source_offset)
    end

    def clear(value, offset = 0, length = nil)
      set_string((value & 255).chr * __span(offset, length), offset)
      self
    end

    def __width(type, offset)
      width = Buffer.size_of(type)
      return width if Buffer.__amount(offset, "Offset") + width <= @size

      raise ArgumentError, "Type extends beyond end of buffer (offset=#{offset} > size=#{@size})!"
    end

    def get_value(type, offset) = get_string(offset, __width(type, offset)).unpack1(Buffer.__directive(type))
    def set_value(type, offset, value)
      __width(type, offset) && offset + set_string([value].pack(Buffer.__directive(type)), offset)
    end
    def get_values(types, offset) = types.map { |type| get_value(type, offset).tap { offset += Buffer.size_of(type) } }

    def set_values(types, offset, values)
      raise ArgumentError, "Argument buffer_types and values must have equal length!" if types.size != values.size

      types.zip(values).reduce(offset) { |at, (type, value)| set_value(type, at, value) }
    end

    def each(type, offset = 0, count = nil)
      return enum_for(:each, type, offset, count) unless block_given?

      width = Buffer.size_of(type)
      count ||= __span(offset, nil) / width
      count.times { |index| yield offset + index * width, get_value(type, offset + index * width) }
      self
    end

    def values(type, offset = 0, count = nil) = each(type, offset, count).map { |_, value| value }
    def each_byte(offset = 0, count = nil, &block)
      block ? get_string(offset, count).each_byte(&block) && self : enum_for(:each_byte, offset, count)
    end
    def <=>(other) = (@size <=> __other(other).size).nonzero? || get_string <=> other.get_string

    def __other(other)
      return other if Primitive.is_a(other, Buffer)

      raise(TypeError, "wrong argument type #{Primitive.operand_name(other)} (expected IO::Buffer)")
    end

    def __mask(mask)
      mask = __other(mask).get_string
      raise MaskError, "Zero-length mask given!" if mask.empty?

      bytes = get_string.bytes.map!.with_index { |byte, at| yield byte, mask.getbyte(at % mask.bytesize) }
      set_string(bytes.pack("C*"))
      self
    end

    def and!(mask) = __mask(mask) { |a, b| a & b }
    def or!(mask) = __mask(mask) { |a, b| a | b }
    def xor!(mask) = __mask(mask) { |a, b| a ^ b }
    def not! = xor!(Buffer.for("\xff"))
    def &(other) = dup.and!(other)
    def |(other) = dup.or!(other)
    def ^(other) = dup.xor!(other)
    def ~ = dup.not!

    def read(io, length = nil, offset = 0) = __receive(length, offset) { |room, _| io.readpartial(room) }
    def pread(io, from, length = nil, offset = 0)
      __receive(length, offset) { |room, done| io.pread(room, from + done) }
    end
    def write(io, length = nil, offset = 0)
      Primitive.io_write_bytes(io, get_string(offset, length == 0 ? nil : length))
    end
    def pwrite(io, from, length = nil, offset = 0) = io.pwrite(get_string(offset, length == 0 ? nil : length), from)

    # Reads at least `length` bytes, unless the input ends first.
    def __receive(length, offset)
      length = __span(offset, length)
      done = 0
      while done < [length, 1].max && offset + done < @size
        done += set_string(yield(@size - offset - done, done), offset + done)
      end
      done
    rescue EOFError
      done
    end

    def hexdump(offset = 0, length = nil, width = 16)
      return if null?

      shown = get_string(offset, [length || @size, @size - offset].min)
      rows = shown.bytes.each_slice(width).with_index.map do |bytes, row|
        digits = bytes.map { |byte| format(" %02x", byte) }.join.ljust(3 * width)
        format("0x%08x %s %s", offset + row * width, digits, bytes.pack("C*").tr("^ -~", "."))
      end
      rows.join("\n")
    end

    def to_s
      flags = %i[EXTERNAL INTERNAL MAPPED SHARED LOCKED READONLY PRIVATE]
      flags.select! { |name| @flags.anybits?(Buffer.const_get(name)) }
      words = [("NULL" if null?), *flags, ("SLICE" if !null? && !internal? && !mapped?), ("INVALID" unless valid?)]
      address = Primitive.memory_address(@memory) + @start
      format("#<%s 0x%016x+%d %s>", Primitive.class_of(self), address, @size, words.compact.join(" "))
    end

    def inspect
      return to_s if empty? || !valid?

      "#{self}\n#{hexdump(0, 512)}#{"\n(and #{@size - 512} more bytes not printed)" if @size > 512}"
    end

    private def initialize_copy(other)
      initialize(other.size)
      copy(other)
    end
  end
end
