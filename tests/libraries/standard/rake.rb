# Tasks, prerequisites, arguments, file rules and exit codes.
require "tmpdir"

rakefile = File.expand_path("fixtures/Rakefile")
Dir.mktmpdir do |folder|
  File.write("#{folder}/page.txt", "text")
  [[], [], %w[greet:person[Ada]], %w[-T], %w[broken]].each do |arguments|
    command = [RbConfig.ruby, "-rrake", "-eRake.application.run", "--", "-f", rakefile, *arguments]
    puts IO.popen(command, chdir: folder, err: %i[child out], &:readlines).first(2), $?.exitstatus
  end
end
