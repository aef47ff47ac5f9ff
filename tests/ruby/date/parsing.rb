# Reading dates, by guessing and by a format.
require "date"
[
  "2001-02-03", "2001-02-03T04:05:06.5+07:00", "Sat, 3 Feb 2001 04:05:06 -0500", "February 3rd, 2001 4:05 pm EST", "3 feb 01",
  "Sat Feb  3 04:05:06 JST 2001", "20010203T040506Z", "2001/2/3", "03/02/2001", "3.2.2001", "2001-W05-6", "2001-034", "H13.02.03",
  "03-Feb-2001", "Feb 2001", "2001/02", "10:20", "5pm", "Saturday, 03-Feb-01 04:05:06 GMT", "nonsense",
].each { p Date._parse(_1).sort }
{
  "2001-02-03" => "%F", "03 february 01 4 PM +0900" => "%d %B %y %I %p %z", "20010203" => "%Y%m%d", "2001 04 6" => "%Y %U %w",
  "2001-W05-6" => "%G-W%V-%u", "981173106" => "%s", "2001 034 05.25" => "%Y %j %S.%N",
}.each { |text, format| p [Date._strptime(text, format).sort, DateTime.strptime(text, format).to_s] }
"kept" =~ /e/
p [Date.iso8601("2001-02-03"), DateTime.rfc3339("2001-02-03T04:05:06Z"), Date._strptime("x", "%Y"), (Date.parse("") rescue $!), $&]
p Date._strptime("2001-02-03abc", "%F"), Date._strptime("3", "%-d"), Date._strptime("1500 MET DST 9.25", "%Q %Z %S.%N").sort
p %w[2001-W05-6 010203T0405Z 2001-034 --02-03 2001-02-03x].map { Date._iso8601(_1).sort }, Date._jisx0301("H13.02.03").sort
p Date._rfc2822("3 Feb 01 04:05 EST").sort, Date._httpdate("Saturday, 03-Feb-01 04:05:06 GMT").sort, Date.new(2001).strftime("%Y%")
