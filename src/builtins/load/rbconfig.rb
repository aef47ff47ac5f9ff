# RbConfig: this program, and the installed Ruby whose library and gems it uses.

module RbConfig
  # One statement, so that its variables are shared.
  begin
    major, minor, teeny = RUBY_VERSION.split(".")
    cpu, os = RUBY_PLATFORM.split("-")
    bindir, _, program = Primitive.own_executable.rpartition("/")
    library = Primitive.installed_library || "#{bindir.rpartition("/").first}/lib/ruby/#{major}.#{minor}.0"
    libraries, _, version = library.rpartition("/")
    libdir = libraries.rpartition("/").first
    prefix = libdir.rpartition("/").first
    triple = "#{cpu}-pc-#{os}-gnu"

    settings = {
      "MAJOR" => major, "MINOR" => minor, "TEENY" => teeny, "PATCHLEVEL" => RUBY_PATCHLEVEL.to_s,
      "RUBY_PROGRAM_VERSION" => RUBY_VERSION, "RUBY_API_VERSION" => "#{major}.#{minor}", "ruby_version" => version,
      "RUBY_BASE_NAME" => "ruby", "RUBY_INSTALL_NAME" => program, "ruby_install_name" => program, "RUBY_SO_NAME" => program,
      "UNICODE_VERSION" => Encoding::UNICODE_VERSION.dup, "UNICODE_EMOJI_VERSION" => "17.0",
      "arch" => RUBY_PLATFORM, "sitearch" => RUBY_PLATFORM, "host" => triple, "build" => triple, "target" => triple,
      "host_cpu" => cpu, "build_cpu" => cpu, "target_cpu" => cpu, "host_vendor" => "pc", "target_vendor" => "pc",
      "host_os" => "#{os}-gnu", "build_os" => "#{os}-gnu", "target_os" => os, "host_alias" => "",
      "prefix" => prefix, "exec_prefix" => prefix, "bindir" => bindir, "libdir" => libdir, "libdirname" => "libdir",
      "datadir" => "#{prefix}/share", "datarootdir" => "#{prefix}/share", "mandir" => "#{prefix}/share/man",
      "ridir" => "#{prefix}/share/ri", "includedir" => "#{prefix}/include", "localstatedir" => "#{prefix}/var",
      "sysconfdir" => prefix == "/usr" ? "/etc" : "#{prefix}/etc",
      "rubylibprefix" => libraries, "rubylibdir" => library,
      "EXEEXT" => "", "EXECUTABLE_EXTS" => "", "DLEXT" => "so", "SOEXT" => "so", "LIBEXT" => "a", "OBJEXT" => "o",
      "ENABLE_SHARED" => "no", "LIBRUBY" => "lib#{program}-static.a", "LIBRUBY_SO" => "lib#{program}.so",
      "CROSS_COMPILING" => "no", "PATH_SEPARATOR" => ":", "NULLCMD" => ":", "SHELL" => "/bin/sh",
      "CC" => "cc", "CFLAGS" => "", "AR" => "ar", "STRIP" => "strip -S -x", "configure_args" => ""
    }
    native = Primitive.installed_native_folder
    %w[archdir rubyarchdir topdir].each { |key| settings[key] = native || "#{library}/#{RUBY_PLATFORM}" }
    if native
      # RubyGems finds what the installed Ruby has built by these, and complains of gems that it takes to be unbuilt.
      installed = File.binread("#{native}/rbconfig.rb")
      %w[arch ENABLE_SHARED].each do |key|
        settings[key] = installed[/CONFIG\["#{key}"\] = "([\w-]+)"/, 1]&.force_encoding("UTF-8") || settings[key]
      end
      settings["LIBRUBY"] = settings["LIBRUBY_SO"] = "libruby.so" if settings["ENABLE_SHARED"] == "yes"
    end
    %w[site vendor].each do |kind|
      settings["#{kind}dir"] = "#{libraries}/#{kind}_ruby"
      settings["#{kind}libdir"] = "#{libraries}/#{kind}_ruby/#{version}"
      settings["#{kind}archdir"] = "#{libraries}/#{kind}_ruby/#{version}/#{RUBY_PLATFORM}"
    end

    # Whoever reads these folders expects them in $LOAD_PATH.
    Primitive.add_standard_library

    TOPDIR = prefix
    CONFIG = settings.transform_values(&:dup)
    MAKEFILE_CONFIG = settings.transform_values(&:dup)
  end

  def self.ruby = "#{CONFIG["bindir"]}/#{CONFIG["ruby_install_name"]}"

  def self.expand(text, config = CONFIG)
    text.replace(text.gsub(/\$[({](\w+)[)}]/) { |reference| config[$1] ? expand(config[$1].dup, config) : reference })
  end
end

CROSS_COMPILING = nil unless defined?(CROSS_COMPILING)
