# A gem gets the version of another that it asks for, and -I wins over any gem, with or without RubyGems.
require "fileutils"
require "tmpdir"

Dir.mktmpdir do |home|
  write = ->(path, text) { FileUtils.mkdir_p(File.dirname("#{home}/#{path}")) && File.write("#{home}/#{path}", text) }
  [%w[wheel 1.5], %w[wheel 2.0], %w[cart 1.0]].each do |name, version|
    specification = Gem::Specification.new(name, version) { |gem| gem.add_dependency("wheel", "~> 1.2") if name == "cart" }
    write.call("specifications/#{name}-#{version}.gemspec", specification.to_ruby)
    write.call("gems/#{name}-#{version}/lib/#{name}.rb", name == "cart" ? "require 'wheel'" : "puts #{version}")
  end
  write.call("own/wheel.rb", "puts :own")
  [[], %w[-rrubygems]].product([%w[-rwheel], %w[-rcart], ["-I#{home}/own", "-rcart"]]) do |first, rest|
    system({ "GEM_HOME" => home }, RbConfig.ruby, *first, *rest, "-e1")
  end
end
