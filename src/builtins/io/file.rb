# File's and File::Stat's methods that only combine others, and Kernel#test.

class File < IO
  module Constants
  end

  class Stat
    include Comparable

    def <=>(other) = Primitive.is_a(other, File::Stat) ? mtime <=> other.mtime : nil

    def inspect
      "#<#{Primitive.class_of(self)} dev=0x#{dev.to_s(16)}, ino=#{ino}, mode=0#{mode.to_s(8)}, nlink=#{nlink}, " \
        "uid=#{uid}, gid=#{gid}, rdev=0x#{rdev.to_s(16)}, size=#{size}, blksize=#{blksize}, " \
        "blocks=#{blocks}, atime=#{atime.inspect}, mtime=#{mtime.inspect}, ctime=#{ctime.inspect}>"
    end
  end

  class << self
    def absolute_path?(path) = Primitive.to_path(path).start_with?("/")
    def atime(file) = Primitive.stat_of(file, :rb_file_s_atime).atime
    def mtime(file) = Primitive.stat_of(file, :rb_file_s_mtime).mtime
    def ctime(file) = Primitive.stat_of(file, :rb_file_s_ctime).ctime
    def birthtime(file) = Primitive.stat_of(file, :rb_file_s_birthtime).birthtime
    def ftype(path) = File.lstat(path).ftype

    def split(path)
      path = Primitive.to_path(path)
      [File.dirname(path), File.basename(path)]
    end
  end

  def atime = stat.atime
  def mtime = stat.mtime
  def ctime = stat.ctime
  def birthtime = stat.birthtime
  def size = stat.size
  def lstat = fileno && path && File.lstat(path)
end

module FileTest
end

module Kernel
  module_function

  def test(command, path, other = Primitive.undefined)
    command = Primitive.is_string(command) ? command[0] : Primitive.to_int(command).chr
    compares = "-=<>".include?(command)
    if compares == Primitive.is_undefined(other)
      raise ArgumentError, "wrong number of arguments (given #{compares ? 2 : 3}, expected #{compares ? 3 : 2})"
    end
    return File.identical?(path, other) if command == "-"
    if compares
      return File.exist?(path) && File.exist?(other) &&
        (File.mtime(path) <=> File.mtime(other)) == "<=>".index(command) - 1
    end

    question = { "b" => :blockdev?, "c" => :chardev?, "d" => :directory?, "e" => :exist?, "f" => :file?,
                 "g" => :setgid?, "G" => :grpowned?, "k" => :sticky?, "l" => :symlink?, "o" => :owned?, "O" => :owned?,
                 "p" => :pipe?, "r" => :readable?, "R" => :readable_real?, "s" => :size?, "S" => :socket?,
                 "u" => :setuid?, "w" => :writable?, "W" => :writable_real?, "x" => :executable?,
                 "X" => :executable_real?, "z" => :zero?, "A" => :atime, "M" => :mtime, "C" => :ctime }[command]
    File.__send__(question || raise(ArgumentError, "unknown command '#{command}'"), path)
  end
end
