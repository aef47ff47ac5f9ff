require "date"

day = Date.new(2024, 1, 31)
puts day >> 1, day + 60, day.strftime("%A %-d %B %Y, week %V"), Date.parse("March 3rd, 1999"), Date.strptime("1999-062", "%Y-%j")
p day - Date.new(1582, 10, 4), (day..day + 13).count(&:sunday?), Date.valid_date?(2023, 2, 29), Date.commercial(2020, 53, 7).to_s
moment = DateTime.iso8601("2001-02-03T04:05:06+07:00")
puts moment.new_offset(0), moment.to_time.utc, moment.rfc2822, Marshal.load(Marshal.dump(moment))
