require "time"

time = Time.parse("2024-02-29 13:45:10.25 +09:00")
puts time.iso8601(3), time.rfc2822, time.httpdate, time.getutc.xmlschema
p Time.iso8601("2001-02-03T04:05:06Z"), Time.httpdate("Sat, 03 Feb 2001 04:05:06 GMT"), Time.rfc2822("Sat, 3 Feb 2001 04:05 EST")
p Time.strptime("03/02/01 4pm +0100", "%d/%m/%y %I%p %z"), Time.parse("3rd Feb 2001 4:05 PM UTC"), time.to_date.to_s
