# DateTime, which shows the time of day that every Date has, and Time's conversions.

class DateTime < Date
  class << self
    undef today

    def civil(year = -4712, month = 1, day = 1, hour = nil, min = nil, sec = nil, offset = 0, start = Date::ITALY)
      __make(__civil_jd(year, month, day, start), __clock(day, hour, min, sec), __offset(offset), start)
    end

    def ordinal(year = -4712, day = 1, hour = nil, min = nil, sec = nil, offset = 0, start = Date::ITALY)
      __make(__ordinal_jd(year, day, start), __clock(day, hour, min, sec), __offset(offset), start)
    end

    def commercial(year = -4712, week = 1, day = 1, hour = nil, min = nil, sec = nil, offset = 0, start = Date::ITALY)
      __make(__commercial_jd(year, week, day, start), __clock(day, hour, min, sec), __offset(offset), start)
    end

    def jd(day = 0, hour = nil, min = nil, sec = nil, offset = 0, start = Date::ITALY)
      __make(__whole(day, "jd"), __clock(day, hour, min, sec), __offset(offset), start)
    end

    def now(start = Date::ITALY) = __of_time(Time.now, start)

    def __of_time(time, start) = __make(2_440_588, time.to_r + time.utc_offset, time.utc_offset.round, start)

    # The seconds into a day. Negative fields count from the end, and a fraction carries into the smaller units.
    def __clock(day, hour, min, sec)
      [[day, hour], [hour, min], [min, sec]].each do |field, smaller|
        raise Date::Error, "invalid fraction" if smaller && Numeric === field && field % 1 != 0
      end
      hour, min, sec = hour || 0, min || 0, sec || 0
      hours, minutes, seconds = __whole(hour, "hour"), __whole(min, "minute"), __whole(sec, "second")
      fraction = day.to_r % 1 * 86_400 + hour.to_r % 1 * 3600 + min.to_r % 1 * 60 + sec.to_r % 1
      is_valid = hours.between?(-24, 24) && minutes.between?(-60, 59) && seconds.between?(-60, 59)
      total = (hours < 0 ? hours + 24 : hours) * 3600 + minutes % 60 * 60 + seconds % 60
      raise Date::Error, "invalid date" unless is_valid && total <= 86_400

      total + ([day, hour, min, sec].any?(Float) ? fraction.round(9) : fraction)
    end

    def __offset(offset)
      seconds = String === offset ? __zone_offset(offset) : (offset * 86_400).round
      seconds && seconds.abs <= 86_400 ? seconds : 0
    end
  end

  private def initialize(year = -4712, month = 1, day = 1, hour = nil, min = nil, sec = nil, offset = 0, start = Date::ITALY)
    __fill(Date.__civil_jd(year, month, day, start), DateTime.__clock(day, hour, min, sec), DateTime.__offset(offset), start)
  end

  def hour = @seconds.floor / 3600
  def min = @seconds.floor / 60 % 60
  alias minute min

  def sec = @seconds.floor % 60
  alias second sec

  def sec_fraction = @seconds.to_r % 1
  alias second_fraction sec_fraction

  def offset = Rational(@offset, 86_400)
  def zone = __ascii("%:z")

  def new_offset(offset = 0)
    offset = DateTime.__offset(offset)
    Primitive.class_of(self).__make(@jd, @seconds - @offset + offset, offset, @start)
  end

  def to_date = Date.__make(@jd, 0, 0, @start)
  def to_datetime = self
  def to_time = __as_time
  def to_s = __ascii("%Y-%m-%dT%H:%M:%S%:z")
  def strftime(format = Primitive.undefined) = Primitive.is_undefined(format) ? to_s : __format(format)

  def iso8601(digits = 0) = __ascii("%Y-%m-%d") + __clock_text(digits)
  alias xmlschema iso8601

  def rfc3339(digits = 0) = iso8601(digits)
  def jisx0301(digits = 0) = to_date.jisx0301 + __clock_text(digits)

  def __clock_text(digits) = __ascii(digits.to_int > 0 ? "T%T.%#{digits.to_int}N%:z" : "T%T%:z")
end

class Time
  def to_time = self
  def to_date = Date.__make(Date.__to_jd(year, month, day, Date::GREGORIAN), 0, 0, Date::ITALY)
  def to_datetime = DateTime.__of_time(self, Date::ITALY)
end
