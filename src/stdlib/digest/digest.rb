# What every digest builds on update, finish and reset.
module Digest
  module Instance
    def update(_text)
      __unimplemented(:update)
    end
    alias << update

    def reset
      __unimplemented(:reset)
    end

    def block_length
      __unimplemented(:block_length)
    end

    private def finish
      __unimplemented(:finish)
    end

    def __unimplemented(name)
      raise "#{self.class} does not implement #{name}()"
    end

    def new
      dup.reset
    end

    def digest(text = Primitive.undefined)
      return Primitive.call_private(clone.finish) if Primitive.is_undefined(text)

      reset
      update(text)
      digest!
    end

    def digest!
      result = finish
      reset
      result
    end

    def hexdigest(*text)
      Digest.hexencode(digest(*text))
    end

    def hexdigest!
      Digest.hexencode(digest!)
    end

    def base64digest(text = nil)
      [text ? digest(text) : digest].pack("m0")
    end

    def base64digest!
      [digest!].pack("m0")
    end

    def to_s
      hexdigest
    end

    def inspect
      "#<#{self.class}: #{hexdigest}>"
    end

    def ==(other)
      Primitive.is_a(other, Digest::Instance) ? digest == other.digest : hexdigest == String.try_convert(other)
    end

    def digest_length
      digest.bytesize
    end

    def length
      digest_length
    end
    alias size length

    def file(path)
      File.open(path, "rb") do |file|
        buffer = +""
        update(buffer) while file.read(65_536, buffer)
      end
      self
    end
  end

  class Class
    include Digest::Instance

    def self.digest(text = Primitive.undefined, *arguments)
      raise ArgumentError, "no data given" if Primitive.is_undefined(text)

      new(*arguments).digest(text)
    end

    def self.hexdigest(*arguments)
      Digest.hexencode(digest(*arguments))
    end

    def self.base64digest(*arguments)
      [digest(*arguments)].pack("m0")
    end

    def self.file(path, *arguments)
      new(*arguments).file(path)
    end
  end

  class Base < Digest::Class
  end

  class MD5 < Digest::Base
  end

  class RMD160 < Digest::Base
  end

  class SHA1 < Digest::Base
  end

  class SHA256 < Digest::Base
  end

  class SHA384 < Digest::Base
  end

  class SHA512 < Digest::Base
  end

  class SHA2 < Digest::Class
    def initialize(bits = 256)
      algorithm = { 256 => Digest::SHA256, 384 => Digest::SHA384, 512 => Digest::SHA512 }[bits]
      raise ArgumentError, "unsupported bit length: #{bits.inspect}" unless algorithm

      @inner = algorithm.new
    end

    def initialize_copy(_other)
      @inner = @inner.clone
    end

    def update(text)
      @inner << text
      self
    end
    alias << update

    def reset
      @inner.reset
      self
    end

    def block_length
      @inner.block_length
    end

    def inspect
      "#<#{self.class}:#{digest_length * 8} #{hexdigest}>"
    end

    private def finish
      @inner.digest!
    end
  end
end

module Kernel
  private def Digest(name)
    Digest.const_defined?(name, false) or raise LoadError, "library not found for class Digest::#{name} -- digest/#{name.downcase}"
    Digest.const_get(name, false)
  end
end
