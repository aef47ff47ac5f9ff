require "logger"
require "stringio"
require "tmpdir"

log = Logger.new(output = StringIO.new, level: :info, progname: "app")
log.debug { raise "not evaluated" }
log.info("started")
log.error("db") { { code: 5 } }
puts output.string.gsub(/\[.*?\]/, "[when]")
Dir.mktmpdir do |folder|
  rotating = Logger.new("#{folder}/log", 3, 100, formatter: proc { |*, message| "#{message}\n" })
  20.times { rotating.warn("x" * 40) }
  rotating.close
  p Dir.children(folder).sort
end
