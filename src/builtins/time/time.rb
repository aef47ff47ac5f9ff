# Time's exact arithmetic, its zones, and the forms in which it is written out.

class Time
  include Comparable

  def subsec
    nanos = __nanos
    nanos == 0 ? 0 : nanos.quo(1_000_000_000)
  end

  def to_r = to_i.to_r + subsec

  def round(digits = nil) = __quantized(digits) { |nanos, unit| (nanos * 2 + unit).div(unit * 2) }
  def floor(digits = nil) = __quantized(digits) { |nanos, unit| nanos.div(unit) }
  def ceil(digits = nil) = __quantized(digits) { |nanos, unit| -(-nanos).div(unit) }

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def utc = utc? ? self : Primitive.time_in_utc(self)
  alias gmtime utc

  def getutc = Primitive.time_in_utc(__copy)
  alias getgm getutc

  def localtime(zone = nil)
    zone.nil? && (Primitive.time_is_local(self) || __zone_object) ? self : __in(zone)
  end

  def getlocal(zone = nil) = __copy.__in(zone)

  def to_a = [sec, min, hour, day, month, year, wday, yday, dst?, zone]

  def deconstruct_keys(keys)
    unless keys.nil? || Primitive.is_array(keys)
      raise TypeError, "wrong argument type #{Primitive.class_of(keys)} (expected Array or nil)"
    end

    return { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: } unless keys

    keys.each_with_object({}) do |key, found|
      case key
      when :year, :month, :mon, :day, :yday, :wday, :hour, :min, :sec, :subsec, :zone then found[key] = __send__(key)
      when :dst then found[key] = dst?
      end
    end
  end

  def to_s = __ascii(utc? ? "%F %T UTC" : "%F %T %z")

  def ctime = __ascii("%c")
  alias asctime ctime

  def inspect
    part = if Primitive.time_fraction(self) then " #{subsec}"
           elsif nsec > 0 then __ascii(".%N").split(/0+\z/)[0]
           end
    offset = utc_offset.round % 60 == 0 ? __ascii("%z") : __ascii("%::z").delete(":")
    __ascii("%F %T#{part} #{utc? ? "UTC" : offset}")
  end

  # An Integer or Rational, from whatever claims to be a number.
  def self.__exact(number)
    return number if Primitive.is_integer(number)

    exact = if Primitive.is_float(number) || Rational === number then number.to_r
            elsif number.nil? || Primitive.is_string(number) || !number.respond_to?(:to_int) then nil
            elsif number.respond_to?(:to_r) then number.to_r
            else number.to_int
            end
    return exact if Primitive.is_integer(exact)
    return exact.denominator == 1 ? exact.numerator : exact if Rational === exact

    name = number.nil? || number == true || number == false ? number.inspect : Primitive.class_of(number)
    raise TypeError, "can't convert #{name} into an exact number"
  end

  # An offset in seconds, :utc, or an object that answers `conversion`.
  def self.__zone(zone, conversion)
    return __check_offset(zone) if Primitive.is_integer(zone)
    return zone if !Primitive.is_string(zone) && zone.respond_to?(conversion)

    text = String.try_convert(zone)
    return __check_offset(__exact(zone)) unless text

    found = Primitive.time_parse_offset(text)
    return __check_offset(found) if Primitive.is_fixnum(found)

    found ||= find_timezone(text) if respond_to?(:find_timezone)
    found or raise ArgumentError, %("+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: #{text.b})
  end

  def self.__check_offset(seconds)
    raise ArgumentError, "utc_offset out of range" unless seconds > -86_400 && seconds < 86_400

    seconds
  end

  # The seconds since 1970 at which UTC shows what a zone object answered.
  def self.__reading(answer)
    return answer.to_i + answer.utc_offset if Time === answer
    return answer if Primitive.is_integer(answer)

    fields = %i[year mon mday hour min sec].map { |name| Primitive.to_int(answer.__send__(name)) }
    Primitive.time_from_fields(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5])
  end

  def self.__whole(seconds) = Primitive.time_set(Primitive.allocate(Time), seconds, 0, 0, 1)

  # Shows this instant in a zone as an argument gives it; nil is the local one.
  def __in(zone)
    zone.nil? ? Primitive.time_in_local_zone(self) : __in_zone(Primitive.class_of(self).__zone(zone, :utc_to_local))
  end

  def __in_zone(zone)
    return Primitive.time_in_utc(self) if Primitive.same(zone, :utc)
    return Primitive.time_at_offset(self, zone, zone.round, nil, false) if Numeric === zone

    __in_object(zone, Time.__reading(zone.utc_to_local(Time.__whole(to_i))) - to_i)
  end

  def __in_object(zone, offset)
    is_dst = zone.respond_to?(:dst?) && zone.dst?(Time.__whole(to_i))
    Primitive.time_at_offset(self, Time.__check_offset(offset), offset.round, zone, is_dst)
  end

  def __in_zone_of(other)
    return Primitive.time_in_local_zone(self) if Primitive.time_is_local(other)

    __in_zone(other.utc? ? :utc : other.__zone_object || other.utc_offset)
  end

  def __zone_object = Primitive.is_string(zone) ? nil : zone

  def __abbreviation
    time = Time.__whole(to_i)
    if zone.respond_to?(:abbr) then zone.abbr(time).to_s
    elsif zone.respond_to?(:strftime) then zone.strftime("%Z", time).to_s
    elsif zone.respond_to?(:name) then zone.name.to_s
    end
  end

  def __ascii(format) = Primitive.time_format(self, format).force_encoding(Encoding::US_ASCII)

  def __copy = Primitive.time_copy(Primitive.allocate(Primitive.class_of(self)), self)

  # The exact nanoseconds into the second.
  def __nanos
    fraction = Primitive.time_fraction(self)
    fraction ? nsec + Rational(fraction[0], fraction[1]) : nsec
  end

  # Both are exact numbers, of any size.
  def __set(seconds, nanos)
    unless Primitive.is_integer(seconds)
      nanos += (seconds - seconds.floor) * 1_000_000_000
      seconds = seconds.floor
    end
    whole = nanos.floor
    rest = nanos - whole
    Primitive.time_set(self, seconds + whole / 1_000_000_000, whole % 1_000_000_000, rest.numerator, rest.denominator)
  end

  def __shifted(amount, negate)
    amount = Time.__exact(amount)
    Primitive.allocate(Time).__set(negate ? to_i - amount : to_i + amount, __nanos).__in_zone_of(self)
  end

  def __seconds_since(other) = (other ? to_r - other.to_r : to_r).to_f

  def __compare_inversely(other)
    order = other <=> self if other.respond_to?(:<=>)
    return if order.nil?

    if order > 0 then -1
    elsif order < 0 then 1
    else 0
    end
  end

  def __quantized(digits)
    digits = digits.nil? ? 0 : Primitive.to_int(digits)
    raise ArgumentError, "negative ndigits given" if digits < 0

    unit = 10**(9 - digits)
    result = Primitive.time_copy(Primitive.allocate(Time), self)
    result.__set(to_i, yield(Primitive.time_fraction(self) ? subsec * 1_000_000_000 : nsec, unit) * unit)
    # The next second may be in summer time, but a local time from before TZ changed stays in its zone.
    Primitive.time_is_local(self) && getlocal.zone != zone ? result : result.__in_zone_of(self)
  end

  # Marshal's form: UTC's fields packed into two words, and the rest in nameless instance variables.
  private def _dump(_depth = nil)
    time = getutc
    years = time.year - 1900
    packed_years = years.clamp(0, 0xFFFF)
    date = 1 << 31 | (utc? ? 1 << 30 : 0) | packed_years << 14 | (time.month - 1) << 10 | time.day << 5 | time.hour
    data = [date, time.min << 26 | time.sec << 20 | usec].pack("VV")
    if years != packed_years
      excess = (years - packed_years).abs.digits(256)
      data << Marshal.dump(excess.size).byteslice(3..) << excess.pack("C*")
    end
    instance_variables.each { |name| data.instance_variable_set(name, instance_variable_get(name)) }
    nanos = __nanos % 1000
    if nanos != 0
      Primitive.marshal_annotate(data, :nano_num, nanos.numerator)
      Primitive.marshal_annotate(data, :nano_den, nanos.denominator)
    end
    digits = format("%03d0", nsec % 1000).delete_suffix("00")
    Primitive.marshal_annotate(data, :submicro, [digits].pack("H*")) if nanos >= 1
    Primitive.marshal_annotate(data, :offset, utc_offset) unless utc?
    Primitive.marshal_annotate(data, :zone, __zone_object ? zone.name : zone)
    data
  end

  class << self
    private def _load(data)
      raise TypeError, "marshaled time format differ" if data.bytesize < 8

      date, clock = data.unpack("VV")
      time = Primitive.allocate(self)
      data.instance_variables.each { |name| time.instance_variable_set(name, data.instance_variable_get(name)) }
      return time.__set(date, clock * 1000).__in(nil) if date[31] == 0

      year = Primitive.marshal_annotation(data, :year) || 1900 + date[14, 16]
      if data.bytesize > 8
        size = Marshal.load("\x04\bi".b + data.byteslice(8..))
        raise TypeError, "marshaled time format differ" unless size.between?(1, data.bytesize - 9)

        excess = data.byteslice(-size..).reverse.unpack1("H*").to_i(16)
        year += year == 1900 ? -excess : excess
      end
      seconds = Primitive.time_from_fields(year, date[10, 4] + 1, date[5, 5], date[0, 5], clock[26, 6], clock[20, 6])
      time.__set(seconds, clock[0, 20] * 1000 + __loaded_nanos(data))
      return time if date[30] == 1

      __restore_zone(time, Primitive.marshal_annotation(data, :offset), Primitive.marshal_annotation(data, :zone))
    end
  end

  def self.__loaded_nanos(data)
    denominator = Primitive.marshal_annotation(data, :nano_den)
    return __exact(Primitive.marshal_annotation(data, :nano_num)).quo(__exact(denominator)) if denominator

    digits = Primitive.marshal_annotation(data, :submicro)&.unpack1("H3")
    digits&.match?(/\A\d+\z/) ? digits.ljust(3, "0").to_i : 0
  end

  def self.__restore_zone(time, offset, name)
    return time.__in(nil) unless Numeric === offset && offset.abs < 86_400

    name = nil unless Primitive.is_string(name) && !name.include?("\0")
    zone = find_timezone(name) if name && respond_to?(:find_timezone)
    zone ? time.__in_zone(zone) : Primitive.time_at_offset(time, __exact(offset), offset.round, name, false)
  end
end
