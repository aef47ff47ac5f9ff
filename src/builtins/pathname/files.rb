# What Pathname asks of File and Dir.
class Pathname
  def self.getwd = new(Dir.getwd)

  def self.pwd = getwd

  def self.glob(*arguments, **options, &block)
    paths = Dir.glob(*arguments, **options).map { |found| new(found) }
    return paths unless block

    paths.each(&block)
    nil
  end

  def self.mktmpdir
    require "tmpdir"
    block_given? ? Dir.mktmpdir { |folder| yield new(folder) } : new(Dir.mktmpdir)
  end

  def glob(*arguments, **options, &block)
    paths = Dir.glob(*arguments, **options, base: path).map { |found| self + found }
    return paths unless block

    paths.each(&block)
    nil
  end

  def children(with_directory = true)
    Dir.children(path).map { |name| __like(with_directory && path != "." ? File.join(path, name) : name) }
  end

  def each_child(with_directory = true, &block) = children(with_directory).each(&block)

  def entries = Dir.entries(path).map { |name| __like(name) }

  def each_entry
    return to_enum(:each_entry) unless block_given?

    Dir.foreach(path) { |name| yield __like(name) }
  end

  def find(ignore_error: true)
    return to_enum(:find, ignore_error:) unless block_given?

    require "find"
    Find.find(path, ignore_error:) { |found| yield __like(path == "." ? found.delete_prefix("./") : found) }
  end

  def mkpath(mode: nil)
    ascend.take_while { |folder| !folder.directory? }.reverse_each do |folder|
      folder.mkdir(*mode)
      folder.chmod(mode) if mode
    rescue SystemCallError
      raise unless folder.directory?
    end
    self
  end

  def rmtree(noop: nil, verbose: nil, secure: nil)
    require "fileutils"
    FileUtils.rm_rf(path, noop:, verbose:, secure:)
    self
  end

  def unlink
    Dir.unlink(path)
  rescue Errno::ENOTDIR
    File.unlink(path)
  end
  alias delete unlink

  def mountpoint?
    inner = lstat
    outer = parent.lstat
    inner.dev != outer.dev || inner.ino == outer.ino
  rescue Errno::ENOENT
    false
  end

  def empty? = directory? ? Dir.empty?(path) : File.empty?(path)

  def mkdir(...) = Dir.mkdir(path, ...)
  def rmdir = Dir.rmdir(path)
  def opendir(&) = Dir.open(path, &)
  def each_line(...) = File.foreach(path, ...)
  def make_link(old) = File.link(old, path)
  def make_symlink(old) = File.symlink(old, path)
  def readlink = __like(File.readlink(path))
  def rename(to) = File.rename(path, to)
  def truncate(length) = File.truncate(path, length)
  def expand_path(...) = __like(File.expand_path(path, ...))
  def realpath(...) = __like(File.realpath(path, ...))
  def realdirpath(...) = __like(File.realdirpath(path, ...))
  def open(...) = File.open(path, ...)
  def sysopen(...) = File.sysopen(path, ...)
  def read(...) = File.read(path, ...)
  def binread(...) = File.binread(path, ...)
  def readlines(...) = File.readlines(path, ...)
  def write(...) = File.write(path, ...)
  def binwrite(...) = File.binwrite(path, ...)
  def chmod(mode) = File.chmod(mode, path)
  def lchmod(mode) = File.lchmod(mode, path)
  def chown(owner, group) = File.chown(owner, group, path)
  def lchown(owner, group) = File.lchown(owner, group, path)
  def utime(accessed, modified) = File.utime(accessed, modified, path)
  def lutime(accessed, modified) = File.lutime(accessed, modified, path)
  def stat = File.stat(path)
  def lstat = File.lstat(path)
  def ftype = File.ftype(path)
  def size = File.size(path)
  def atime = File.atime(path)
  def birthtime = File.birthtime(path)
  def ctime = File.ctime(path)
  def mtime = File.mtime(path)
  def blockdev? = File.blockdev?(path)
  def chardev? = File.chardev?(path)
  def directory? = File.directory?(path)
  def executable? = File.executable?(path)
  def executable_real? = File.executable_real?(path)
  def exist? = File.exist?(path)
  def file? = File.file?(path)
  def grpowned? = File.grpowned?(path)
  def owned? = File.owned?(path)
  def pipe? = File.pipe?(path)
  def readable? = File.readable?(path)
  def readable_real? = File.readable_real?(path)
  def setgid? = File.setgid?(path)
  def setuid? = File.setuid?(path)
  def size? = File.size?(path)
  def socket? = File.socket?(path)
  def sticky? = File.sticky?(path)
  def symlink? = File.symlink?(path)
  def world_readable? = File.world_readable?(path)
  def world_writable? = File.world_writable?(path)
  def writable? = File.writable?(path)
  def writable_real? = File.writable_real?(path)
  def zero? = File.zero?(path)
end
