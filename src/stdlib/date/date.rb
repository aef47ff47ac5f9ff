# A Date is a Julian day number, the exact seconds into that day, an offset, and the day of the calendar reform.

class Date
  include Comparable

  class Error < ArgumentError
  end

  # A bound beyond every date, in the direction of its sign.
  class Infinity < Numeric
    private def initialize(sign = 1) = @sign = sign <=> 0

    def to_f = @sign == 0 ? 0 : @sign * Float::INFINITY
    def zero? = false
    def finite? = false
    def infinite? = @sign.nonzero?
    def nan? = @sign == 0
    def abs = self.class.new
    def -@ = self.class.new(-@sign)
    def +@ = self.class.new(@sign)
    def coerce(other) = Numeric === other ? [-@sign, @sign] : super

    def <=>(other)
      return to_f <=> other.to_f if Date::Infinity === other || (Float === other && other.infinite?)
      return @sign if Numeric === other

      other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce)
    end
  end

  VERSION = "3.5.1".freeze
  ITALY = 2_299_161
  ENGLAND = 2_361_222
  JULIAN = Float::INFINITY
  GREGORIAN = -Float::INFINITY
  MONTHNAMES = %w[January February March April May June July August September October November December].unshift(nil).each(&:freeze).freeze
  ABBR_MONTHNAMES = MONTHNAMES.map { _1 && _1[0, 3].freeze }.freeze
  DAYNAMES = %w[Sunday Monday Tuesday Wednesday Thursday Friday Saturday].each(&:freeze).freeze
  ABBR_DAYNAMES = DAYNAMES.map { _1[0, 3].freeze }.freeze

  attr_reader :jd, :year, :month, :day
  alias mon month
  alias mday day

  class << self
    def civil(year = -4712, month = 1, day = 1, start = ITALY) = __make(__civil_jd(year, month, day, start), 0, 0, start)
    def ordinal(year = -4712, day = 1, start = ITALY) = __make(__ordinal_jd(year, day, start), 0, 0, start)
    def jd(day = 0, start = ITALY) = __make(__whole(day, "jd"), 0, 0, start)
    def today(start = ITALY) = __make(Time.now.to_date.jd, 0, 0, start)

    def commercial(year = -4712, week = 1, day = 1, start = ITALY)
      __make(__commercial_jd(year, week, day, start), 0, 0, start)
    end

    def valid_civil?(year, month, day, start = ITALY) = [year, month, day].all?(Numeric) && !!__civil_jd(year, month, day, start)
    alias valid_date? valid_civil?

    def valid_ordinal?(year, day, start = ITALY) = [year, day].all?(Numeric) && !!__ordinal_jd(year, day, start)
    def valid_jd?(day, _start = ITALY) = day.respond_to?(:to_int)

    def valid_commercial?(year, week, day, start = ITALY)
      [year, week, day].all?(Numeric) && !!__commercial_jd(year, week, day, start)
    end

    def gregorian_leap?(year) = julian_leap?(year) && (year % 100 != 0 || year % 400 == 0)
    alias leap? gregorian_leap?

    def julian_leap?(year) = __whole(year, "year") % 4 == 0
    def _load(data) = allocate.marshal_load(Marshal.load(data))

    def __make(jd, seconds, offset, start) = Primitive.allocate(self).__fill(jd, seconds, offset, start)

    def __whole(number, name)
      return number if Primitive.is_fixnum(number)
      raise TypeError, "invalid #{name} (not numeric)" unless Numeric === number

      number.floor
    end

    # Years are counted from March, which puts the leap day last.
    def __to_jd(year, month, day, start)
      year -= 1 if month < 3
      julian = year * 365 + year / 4 + (153 * ((month + 9) % 12) + 2) / 5 + day + 1_721_117
      gregorian = julian - year / 100 + year / 400 + 2
      gregorian < start ? julian : gregorian
    end

    def __to_civil(jd, start)
      centuries = jd < start ? 0 : (4 * (jd - 1_721_120) + 3) / 146_097
      days = jd < start ? jd - 1_721_118 : jd - 1_721_120 - 146_097 * centuries / 4
      years = (4 * days + 3) / 1461
      days -= 1461 * years / 4
      months = (5 * days + 2) / 153
      [centuries * 100 + years + months / 10, (months + 2) % 12 + 1, days - (153 * months + 2) / 5 + 1]
    end

    # These three answer nil for a day that does not exist. Negative numbers count from the end.
    def __civil_jd(year, month, day, start)
      year = __whole(year, "year")
      month = __whole(month, "month")
      day = __whole(day, "day")
      month += 13 if month < 0
      return if month < 1 || month > 12

      jd = day < 0 ? __to_jd(year + month / 12, month % 12 + 1, 1, start) + day : __to_jd(year, month, day, start)
      found_year, found_month, found_day = __to_civil(jd, start)
      jd if found_year == year && found_month == month && (day < 0 || found_day == day)
    end

    def __ordinal_jd(year, day, start)
      year = __whole(year, "year")
      day = __whole(day, "yday")
      jd = day < 0 ? __to_jd(year + 1, 1, 1, start) + day : __to_jd(year, 1, 1, start) + day - 1
      jd if __to_civil(jd, start)[0] == year
    end

    def __commercial_jd(year, week, day, start)
      year = __whole(year, "year")
      week = __whole(week, "cweek")
      day = __whole(day, "cwday")
      day += 8 if day < 0
      first = __first_monday(year, start)
      following = __first_monday(year + 1, start)
      jd = (week < 0 ? following + week * 7 : first + (week - 1) * 7) + day - 1
      jd if day.between?(1, 7) && jd >= first && jd < following
    end

    def __first_monday(year, start) = __to_jd(year, 1, 4, start) / 7 * 7
  end

  # Code for both Date and DateTime, such as Active Support's, calls these.
  private def hour = 0
  alias min hour
  alias minute hour
  alias sec hour
  alias second hour

  private def initialize(year = -4712, month = 1, day = 1, start = ITALY)
    __fill(Date.__civil_jd(year, month, day, start), 0, 0, start)
  end

  def __fill(jd, seconds, offset, start)
    raise Date::Error, "invalid date" unless jd

    start = ITALY unless Primitive.same(start, ITALY) || start.to_f.infinite? || start.between?(2_298_874, 2_426_355)
    days = (seconds / 86_400).floor
    seconds -= days * 86_400
    @jd = jd + days
    @seconds = seconds.denominator == 1 ? seconds.numerator : seconds
    @offset = offset
    @start = start
    @year, @month, @day = Date.__to_civil(@jd, start)
    self
  end

  def __on(jd, seconds = @seconds) = Primitive.class_of(self).__make(jd, seconds, @offset, @start)

  # Exact seconds since the midnight, in UTC, before Julian day 0.
  def __instant = @jd * 86_400 + @seconds - @offset

  def start = @start.to_f
  def ajd = Rational(__instant - 43_200, 86_400)
  def amjd = ajd - Rational(4_800_001, 2)
  def mjd = @jd - 2_400_001
  def ld = @jd - 2_299_160
  def wday = (@jd + 1) % 7
  def yday = @jd - Date.__to_jd(@year, 1, 1, @start) + 1
  def cwday = @jd % 7 + 1
  def cwyear = Date.__to_civil(@jd / 7 * 7 + 3, @start)[0]
  def cweek = (@jd - Date.__first_monday(cwyear, @start)) / 7 + 1
  def day_fraction = @seconds == 0 && !(DateTime === self) ? 0 : Rational(@seconds, 86_400)

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def julian? = @jd < @start
  def gregorian? = !julian?
  def leap? = gregorian? ? Date.gregorian_leap?(@year) : !!Date.__civil_jd(@year, 2, 29, @start)
  def infinite? = false

  def new_start(start = ITALY) = Primitive.class_of(self).__make(@jd, @seconds, @offset, start)
  def italy = new_start(ITALY)
  def england = new_start(ENGLAND)
  def julian = new_start(JULIAN)
  def gregorian = new_start(GREGORIAN)

  def +(other)
    return __on(@jd + other) if Primitive.is_integer(other)
    raise TypeError, "expected numeric" unless Numeric === other

    seconds = other.to_r * 86_400
    __on(@jd, @seconds + (Primitive.is_float(other) ? seconds.round(9) : seconds))
  end

  def -(other)
    return Rational(__instant - other.__instant, 86_400) if Date === other
    raise TypeError, "expected numeric" unless Numeric === other

    self + -other
  end

  def >>(other)
    raise TypeError, "expected numeric" unless Numeric === other

    months = (@year * 12 + @month - 1 + other).floor
    day = @day
    day -= 1 until (jd = Date.__civil_jd(months / 12, months % 12 + 1, day, @start))
    __on(jd)
  end

  def <<(other)
    raise TypeError, "expected numeric" unless Numeric === other

    self >> -other
  end

  def next_day(count = 1) = self + count
  def prev_day(count = 1) = self - count
  def next_month(count = 1) = self >> count
  def prev_month(count = 1) = self << count
  def next_year(count = 1) = self >> count * 12
  def prev_year(count = 1) = self << count * 12
  def succ = self + 1
  alias next succ

  def step(limit, by = 1)
    return Primitive.enumerator(self, :step, limit, by) unless block_given?

    sign = by <=> 0
    raise ArgumentError, "#{by.inspect} not comparable with 0" unless Primitive.is_integer(sign)

    date = self
    while sign == 0 || (sign > 0 ? date <= limit : date >= limit)
      yield date
      date += by
    end
    self
  end

  def upto(last, &block) = block ? step(last, 1, &block) : Primitive.enumerator(self, :upto, last)
  def downto(last, &block) = block ? step(last, -1, &block) : Primitive.enumerator(self, :downto, last)

  def <=>(other)
    return __instant <=> other.__instant if Date === other
    return ajd <=> other if Numeric === other

    other.coerce(self).then { |left, right| left <=> right } if other.respond_to?(:coerce)
  end

  def ===(other) = Date === other ? @jd == other.jd : Numeric === other && @jd == other
  def eql?(other) = Date === other && __instant == other.__instant
  def hash = __instant.hash

  def to_date = self
  def to_datetime = DateTime.__make(@jd, 0, 0, @start)
  def to_time = gregorian.then { Time.local(_1.year, _1.month, _1.day) }

  def deconstruct_keys(keys)
    all = { year:, month:, day:, yday:, wday: }
    all.update(hour:, min:, sec:, sec_fraction:, zone:) if DateTime === self
    return all if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless Array === keys

    all.slice(*keys)
  end

  def marshal_dump
    jd, seconds = __instant.divmod(86_400)
    nanos = seconds % 1 * 1_000_000_000
    [*jd.divmod(213_447_717), seconds.floor, nanos.denominator == 1 ? nanos.to_i : nanos, @offset, start]
  end

  def marshal_load(parts)
    raise TypeError, "invalid size" unless Array === parts && parts.size == 6

    periods, jd, seconds, nanos, offset, start = parts
    __fill(periods * 213_447_717 + jd, seconds + offset + Rational(nanos, 1_000_000_000), offset, start)
  end

  def to_s = __ascii("%Y-%m-%d")
  def iso8601 = __ascii("%Y-%m-%d")
  alias xmlschema iso8601

  def rfc3339 = __ascii("%Y-%m-%dT%H:%M:%S%:z")
  def rfc2822 = __ascii("%a, %-d %b %Y %T %z")
  alias rfc822 rfc2822

  def httpdate = DateTime.__make(@jd, @seconds - @offset, 0, @start).__ascii("%a, %d %b %Y %T GMT")
  def asctime = __ascii("%a %b %e %H:%M:%S %Y")
  alias ctime asctime

  def jisx0301
    letter, (_, year) = Date.__eras.find { |_, (first, _)| @jd >= first }
    __ascii(letter ? format("%s%02d.%%m.%%d", letter, @year - year) : "%F")
  end

  # The first day of each Japanese era, and the year before its first.
  def self.__eras
    { "R" => [2_458_605, 2018], "H" => [2_447_535, 1988], "S" => [2_424_875, 1925], "T" => [2_419_614, 1911], "M" => [2_405_160, 1867] }
  end

  def inspect
    periods, jd, seconds, nanos = marshal_dump
    parts = format("((%dj,%ds,%pn),%+ds,%.0fj)", periods * 213_447_717 + jd, seconds, nanos, @offset, start)
    "#<#{self.class}: #{self} #{parts}>".force_encoding(Encoding::US_ASCII)
  end

  def strftime(format = Primitive.undefined) = Primitive.is_undefined(format) ? __ascii("%F") : __format(format)

  def __ascii(format) = __format(format).force_encoding(Encoding::US_ASCII)

  def __as_time = Time.at(__instant - 210_866_803_200, in: @offset)

  # Time does the work. A Julian date borrows a Gregorian year of the same shape for all but the year itself.
  def __format(format)
    format = Primitive.implicit_string(format)
    seconds = __instant - 210_866_803_200
    (Primitive.is_fixnum(seconds) && gregorian? && Primitive.time_format_second(seconds, @offset, format)) || __format_slowly(format)
  end

  def __format_slowly(format)
    time = __as_time
    return Primitive.time_format(time, format) if gregorian? && !format.match?(/[QZ+]|%[-0^#_\d]*\z/)

    if julian?
      shape = (2000..2027).find { Date.leap?(_1) == leap? && Date.new(_1, @month, @day).wday == wday } || 2000
      time = Time.new(shape, @month, @day, 0, 0, 0, @offset) + @seconds
    end
    pieces = format.split(/(%[-0^#_:]*\d*[EO]?[^-^#_\d])/m)
    pieces.each_with_index.map { |piece, index| index.odd? ? __directive(piece, time) : piece }.join.force_encoding(format.encoding)
  end

  def __directive(directive, time)
    flags = directive.chop
    composite = { "c" => "%a %b %e %T %Y", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "F" => "%Y-%m-%d", "v" => "%e-%b-%Y",
                  "+" => "%a %b %e %T %Z %Y" }[directive[-1]]
    return __format(composite).then { directive.count("v^") > 0 ? _1.upcase : _1 }.rjust(flags.delete("^0-9").to_i) if composite

    case directive[-1]
    when "Y", "C", "y" then Time.utc(@year).strftime(directive)
    when "G", "g" then Time.utc(cwyear, 6).strftime(directive)
    when "s" then __as_time.strftime(directive)
    when "Q" then Time.at((__as_time.to_r * 1000).floor).strftime("#{flags}s")
    when "Z" then time.strftime("%:z").rjust(flags.delete("^0-9").to_i)
    else time.strftime(directive)
    end
  end
end
