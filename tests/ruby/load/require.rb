# A feature runs once under all its names, and an autoload runs it on first use.
folder = "#{ENV.fetch("TMPDIR", "/tmp")}/rutile-require-#{$$}"
Dir.mkdir(folder)
begin
  File.write("#{folder}/once.rb", "puts :once")
  File.write("#{folder}/lazy.rb", "p defined?(Lazy); Lazy = 1")
  File.write("#{folder}/wrapped.rb", "Inner = 2")
  $LOAD_PATH << folder
  p require("once"), require("once.rb"), require("#{folder}/./once"), load("once.rb")
  autoload :Lazy, "lazy"
  p autoload?(:Lazy), Lazy, autoload?(:Lazy)
  load "wrapped.rb", wrapper = Module.new
  p wrapper::Inner, defined?(Inner)
  begin
    require "./absent"
  rescue LoadError => error
    p error.message, error.path
  end
ensure
  Dir.each_child(folder) { File.delete("#{folder}/#{it}") }
  Dir.rmdir(folder)
end
