require "mail"

message = Mail.new do
  from "Zoë <zoe@example.org>"
  to "ada@example.org, Kurt <kurt@example.org>"
  subject "Café at noon"
  date "Thu, 29 Feb 2024 12:00:00 +0100"
  self.text_part = Mail::Part.new(content_type: "text/plain; charset=UTF-8", body: "Déjà vu")
  add_file filename: "data.bin", content: "\x00\xFF".b * 4
end
copy = Mail.read_from_string(message.to_s)
p copy.subject, copy[:from].display_names, copy.to, copy.date.iso8601, copy.text_part.decoded.b, copy.attachments.map { |part| [part.filename, part.decoded] }
puts message.to_s.lines.grep(/^(From|Subject)/).map(&:chomp)
