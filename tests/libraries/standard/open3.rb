require "open3"

output, errors, status = Open3.capture3({ "WORD" => "hi" }, "sh", "-c", "cat; echo $WORD >&2; exit 3", stdin_data: "x" * 200_000)
p output.size, errors, status.exitstatus
Open3.popen2("sort") do |input, sorted, waiter|
  input.puts "b", "a"
  input.close
  p sorted.read, waiter.value.success?
end
p Open3.pipeline_r("printf 'one\\ntwo\\n'", %w[tr a-z A-Z]) { |last| last.read }
