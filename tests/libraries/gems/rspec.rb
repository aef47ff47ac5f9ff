# The suite reports each kind of result, and its exit code says whether all passed.
[[], %w[-e passes]].each do |filter|
  report = IO.popen([RbConfig.ruby, "-rrspec/autorun", "fixtures/list_spec.rb", "--format=documentation", *filter], &:readlines)
  puts report.grep_v(/^Finished|^\s*(#.*)?$/), $?.exitstatus
end
