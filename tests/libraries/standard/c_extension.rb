# The LoadError of a C extension names its gem.
begin
  require "rbs_extension"
rescue LoadError => e
  puts e.message[/rbs_extension.*/] # prints: rbs_extension.so is a C extension of the gem rbs, and C extensions are not supported
end
