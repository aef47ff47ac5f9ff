require "timeout"

p Timeout.timeout(60) { |limit| limit }
reader, _writer = IO.pipe
[-> { sleep }, -> { loop { Math.sqrt(2) } }, -> { reader.read }].each do |work|
  Timeout.timeout(0.02) { work.call }
rescue Timeout::Error => e
  p e
end
begin
  Timeout.timeout(0.02, IOError, "too slow") { sleep }
rescue IOError => e
  p e
end
