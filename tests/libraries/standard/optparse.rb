require "optparse"

parser = OptionParser.new("Usage: tool [options] FILE") do |options|
  options.on("-v", "--[no-]verbose", "Say more")
  options.on("-n", "--count N", Integer, "How many")
  options.on("--tags A,B", Array)
  options.on("--mode MODE", %i[fast safe], "fast or safe")
end
settings = {}
p parser.parse(%w[-vn3 --tags a,b --mo=sa input -- -x], into: settings), settings
puts parser
[%w[--count x], %w[--count], %w[-z]].each do |arguments|
  parser.parse(arguments)
rescue OptionParser::ParseError => e
  p e.class, e.message.lines.first.chomp
end
