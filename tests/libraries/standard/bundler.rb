# Bundler makes the gems of a Gemfile, and no others, available.
require "tmpdir"

Dir.mktmpdir do |folder|
  ["gem 'rake'", "gem 'rake', '> 999'"].each do |gemfile|
    File.write("#{folder}/Gemfile", gemfile)
    program = 'require "bundler/setup"; require "rake"; p Rake.class, Gem.loaded_specs.key?("rake"); begin; require "prime"; rescue LoadError; p $!.path; end'
    puts IO.popen({ "HOME" => folder }, [RbConfig.ruby, "-e", program], chdir: folder, err: %i[child out], &:read)[/.*"prime"|Could not find gem 'rake/m], $?.success?
  end
end
