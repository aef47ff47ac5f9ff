# The suite reports each kind of result, and its exit code says whether all passed.
[[], %w[-n /passes/]].each do |filter|
  report = IO.popen([RbConfig.ruby, "fixtures/suite.rb", "--seed=1", *filter], &:read)
  puts report.lines.grep(/runs,|^Expected|Actual|Error: /).sort, $?.exitstatus
end
