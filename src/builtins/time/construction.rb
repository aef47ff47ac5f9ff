# The many ways of saying which Time is meant.

class Time
  def self.__at(time, subsec = Primitive.undefined, unit = :microsecond, **options)
    zone = __zone_option(options)
    result = Primitive.allocate(self)
    if !Primitive.is_undefined(subsec)
      scale = case unit
              when :millisecond then 1_000_000
              when :microsecond, :usec then 1000
              when :nanosecond, :nsec then 1
              else raise ArgumentError, "unexpected unit: #{unit}"
              end
      result.__set(__exact(time), __exact(subsec) * scale).__in(zone)
    elsif Time === time
      Primitive.time_copy(result, time)
      zone ? result.__in(zone) : result
    else
      result.__set(__exact(time), 0).__in(zone)
    end
  end

  def self.local(*arguments) = __from_arguments(arguments, false)

  class << self
    alias mktime local
  end

  private def initialize(year = Primitive.undefined, mon = Primitive.undefined, mday = nil, hour = nil, min = nil,
                         sec = nil, zone = nil, precision: 9, **options)
    raise TypeError, "already initialized #{Primitive.class_of(self)}" if Primitive.time_is_initialized(self)

    keyword_zone = Time.__zone_option(options)
    raise ArgumentError, "timezone argument given as positional and keyword arguments" if zone && keyword_zone

    zone = keyword_zone if zone.nil?
    if Primitive.is_undefined(year)
      Primitive.time_set_now(self).__in(zone)
    elsif !Primitive.is_undefined(mon)
      __set_fields(year, mon, mday, hour, min, sec, nil, zone)
    elsif Primitive.is_string(year)
      __parse(year, zone, precision.nil? ? -1 : Primitive.to_int(precision))
    else
      __set_fields(year, nil, nil, nil, nil, nil, nil, zone)
    end
  end

  # `in` cannot be the name of a local variable.
  def self.__zone_option(options)
    return if options.empty?

    unknown = options.keys - [:in]
    return options[:in] if unknown.empty?

    raise ArgumentError, "unknown keyword#{"s" if unknown.size > 1}: #{unknown.map(&:inspect).join(", ")}"
  end

  # The arguments of `Time.utc` and `Time.local`: up to seven fields, or the ten of `to_a`.
  def self.__from_arguments(arguments, is_utc)
    if arguments.size == 10
      sec, min, hour, day, month, year = arguments
      zone = arguments[8] ? :dst : :std
    elsif arguments.empty? || arguments.size > 8
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..8)"
    else
      year, month, day, hour, min, sec = arguments
      usec = arguments[6] if arguments.size == 7
    end
    Primitive.allocate(self).__set_fields(year, month, day, hour, min, sec, usec, is_utc ? "UTC" : zone)
  end

  def self.__integer(field, default)
    return field if Primitive.is_fixnum(field)
    return default if field.nil? && default

    Primitive.is_string(field) ? Integer(field, 10) : Primitive.to_int(field)
  end

  def self.__month(field)
    return field if Primitive.is_fixnum(field)

    text = String.try_convert(field)
    index = text && %w[jan feb mar apr may jun jul aug sep oct nov dec].index(text.downcase)
    index ? index + 1 : __integer(text || field, 1)
  end

  def self.__number(field)
    return 0 if field.nil?

    Primitive.is_string(field) ? Integer(field, 10) : __exact(field)
  end

  def __set_fields(year, month, day, hour, min, sec, usec, zone)
    sec = Time.__number(sec)
    seconds = Primitive.time_from_fields(Time.__integer(year, nil), Time.__month(month), Time.__integer(day, 1),
                                         Time.__integer(hour, 0), Time.__integer(min, 0), sec.floor)
    nanos = usec.nil? ? (sec - sec.floor) * 1_000_000_000 : Time.__number(usec) * 1000
    raise ArgumentError, "subsecx out of range" unless nanos >= 0 && nanos < 1_000_000_000

    if zone.nil? || Primitive.same(zone, :dst) || Primitive.same(zone, :std)
      return __set(seconds - Primitive.time_local_offset(seconds, zone != :dst), nanos).__in(nil)
    end

    zone = Primitive.class_of(self).__zone(zone, :local_to_utc)
    return __set(seconds, nanos) if Primitive.same(zone, :utc)
    return __set(seconds - zone, nanos).__in_zone(zone) if Numeric === zone

    universal = Primitive.to_int(zone.local_to_utc(Time.__whole(seconds)).to_i)
    __set(universal, nanos).__in_object(zone, seconds - universal)
  end

  def __parse(text, zone, precision)
    raise ArgumentError, "time string should have ASCII compatible encoding" unless text.encoding.ascii_compatible?

    parts = Primitive.regexp_captures(/\A([-+]?\d+) (?:-(\d*))? (?:-(\d*))?
                                       (?:(?:T|\s+)(\d+) (?::(\d*))? (?::(\d*))? (?:\.(\d*))?)?
                                       (?:\s*(\S+))?\z/x, text.b)
    raise ArgumentError, "can't parse: #{text.inspect}" unless parts

    year, month, day, hour, min, sec, digits, written_zone = parts
    raise ArgumentError, "year must be 4 or more digits: #{year}" if year.size < (year.start_with?("-", "+") ? 5 : 4)
    return __set_fields(year, nil, nil, nil, nil, nil, nil, zone) if year == text

    is_regular = month&.size == 2 && day&.size == 2 && hour&.size == 2 && min&.size == 2 && sec&.size == 2
    __check_written_fields(text, parts) unless is_regular && digits != ""
    digits = digits[0, precision] if digits && precision >= 0
    sec = digits ? sec.to_i + Rational(digits.to_i, 10**digits.size) : sec.to_i
    __set_fields(year.to_i, month&.to_i, day&.to_i, hour.to_i, min.to_i, sec, nil, written_zone || zone)
  end

  def __check_written_fields(text, parts)
    at = parts[0].size
    clock_start = nil
    %w[mon mday hour min sec].each_with_index do |name, index|
      field = parts[index + 1] or next
      clock_start = at = text.index(field, at) if name == "hour"
      if field.size != 2
        where = name == "hour" ? ": #{text[at - 1, 11]}" : " after '#{text[at]}': #{text[at, 11]}"
        raise ArgumentError, "two digits #{name} is expected#{where}"
      end
      at += name == "hour" ? 2 : 3
    end
    raise ArgumentError, "no time information" unless clock_start

    min, sec, digits = parts[4, 3]
    clock = text[clock_start..at]
    raise ArgumentError, "fraction #{min ? "min" : "hour"} is not supported: #{clock}" if digits && !sec
    raise ArgumentError, "missing #{min ? "sec" : "min"} part: #{clock}" unless sec
    raise ArgumentError, "subsecond expected after dot: #{text[clock_start..at + 1]}" if digits == ""
  end
end
