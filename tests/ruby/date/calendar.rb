# Dates across the calendar reform, their arithmetic and their written forms.
require "date"
date = Date.new(2024, 1, 31)
p [date >> 1, date << 2, date + 366, Date.new(1582, 10, 4) + 1, Date.new(2023, -1, -1), Date.ordinal(2024, -1), Date.commercial(2020, 53, 7)]
p [date - Date.new(2000), date.yday, date.cweek, date.cwday, date.mjd, date.leap?, Date.valid_date?(1582, 10, 10), (date..date + 2).map(&:day)]
p [date.strftime("%A %-d %b %Y %Z %Q"), Date.new(1500, 2, 29).strftime("%a %F %j"), date.httpdate, date.jisx0301, Marshal.dump(date)]
moment = DateTime.new(2001, 2, 3, 4, 5, 6.5, "+07:00")
p [moment, moment + Rational(5, 6), moment.new_offset(0).iso8601(3), moment.to_time, moment.to_date, Time.utc(2000, 1, 2).to_datetime]
p [Marshal.load(Marshal.dump(moment)) == moment, { date => 1 }[date + 0], (Date.new(2023, 2, 29) rescue $!)]
