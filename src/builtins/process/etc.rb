# The etc library: users, groups and the system's configuration.

module Etc
  class << self
    def getlogin = Primitive.etc_login || ENV["USER"]
    def getpwnam(name) = __user(Primitive.implicit_string(name)) || raise(ArgumentError, "can't find user for #{name}")
    def getpwuid(id = Process.uid) = __user(Primitive.to_int(id)) || raise(ArgumentError, "can't find user for #{id}")
    def getgrnam(name)
      __group(Primitive.implicit_string(name)) || raise(ArgumentError, "can't find group for #{name}")
    end
    def getgrgid(id = Process.gid) = __group(Primitive.to_int(id)) || raise(ArgumentError, "can't find group for #{id}")
    def getpwent = __user(nil)
    def getgrent = __group(nil)
    def setpwent = Primitive.etc_rewind(false)
    alias endpwent setpwent
    def setgrent = Primitive.etc_rewind(true)
    alias endgrent setgrent
    def passwd(&block) = block ? __scan(:passwd, &block) : getpwent
    def group(&block) = block ? __scan(:group, &block) : getgrent
    def nprocessors = Primitive.etc_processors
    def sysconf(name) = Primitive.etc_sysconf(name)
    def confstr(name) = Primitive.etc_confstr(name)
    def sysconfdir = "/etc".dup
    def systmpdir = "/tmp".dup
    def uname = %i[sysname nodename release version machine].zip(Primitive.etc_uname).to_h

    def __user(key) = (fields = Primitive.etc_user(key)) && Etc::Passwd.new(*fields)
    def __group(key) = (fields = Primitive.etc_group(key)) && Etc::Group.new(*fields)

    # The C library keeps one position in each database.
    def __scan(database)
      raise "parallel #{database} iteration" unless (@scanning ||= Set.new).add?(database)

      begin
        Primitive.etc_rewind(database == :group)
        while (entry = __send__(database))
          yield entry
        end
      ensure
        @scanning.delete(database)
        Primitive.etc_rewind(database == :group)
      end
    end
  end
end

class IO
  def pathconf(name) = Primitive.etc_pathconf(fileno, name)
end

Primitive.define_etc_constants(Etc)
Etc::Passwd = Struct.new(:name, :passwd, :uid, :gid, :gecos, :dir, :shell).extend(Enumerable)
Etc::Group = Struct.new(:name, :passwd, :gid, :mem).extend(Enumerable)
Etc::Passwd.define_singleton_method(:each) { |&block| block ? Etc.passwd(&block) || self : enum_for }
Etc::Group.define_singleton_method(:each) { |&block| block ? Etc.group(&block) || self : enum_for }
