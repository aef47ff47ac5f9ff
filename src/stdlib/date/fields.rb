# Making a Date of the fields that were read from text, and reading the standard forms.

class Date
  class << self
    def parse(text = "-4712-01-01", complete = true, start = ITALY, limit: 128) = __from(_parse(text, complete, limit:), start)
    def iso8601(text = "-4712-01-01", start = ITALY, limit: 128) = __from(_iso8601(text, limit:), start)
    def xmlschema(text = "-4712-01-01", start = ITALY, limit: 128) = __from(_xmlschema(text, limit:), start)
    def jisx0301(text = "-4712-01-01", start = ITALY, limit: 128) = __from(_jisx0301(text, limit:), start)
    def rfc3339(text = "-4712-01-01T00:00:00+00:00", start = ITALY, limit: 128) = __from(_rfc3339(text, limit:), start)
    def httpdate(text = "Mon, 01 Jan -4712 00:00:00 GMT", start = ITALY, limit: 128) = __from(_httpdate(text, limit:), start)
    def rfc2822(text = "Mon, 1 Jan -4712 00:00:00 +0000", start = ITALY, limit: 128) = __from(_rfc2822(text, limit:), start)
    alias rfc822 rfc2822

    def _iso8601(text, limit: 128)
      __strictly(text, limit, /(?:(?:[-+]?\d{2,}|-)-\d\d(?:-\d\d)?|\d{6}|\d{7,8}|\d{2,4}-\d{3}|\d{2,4}-?w\d\d-?\d)
                              (?:t\d\d:?\d\d(?::?\d\d(?:[,.]\d+)?)?(?:z|[-+]\d+(?::?\d\d)?)?)?
                              |\d\d:\d\d(?::\d\d(?:[,.]\d+)?)?(?:z|[-+]\d+(?::?\d\d)?)?/xi)
    end

    def _xmlschema(text, limit: 128)
      __strictly(text, limit, /(?:-?\d{4,}-\d\d(?:-\d\d)?(?:t\d\d:\d\d:\d\d(?:\.\d+)?)?|\d\d:\d\d:\d\d(?:\.\d+)?)(?:z|[-+]\d\d:\d\d)?/i)
    end

    def _rfc3339(text, limit: 128) = __strictly(text, limit, /-?\d{4}-\d\d-\d\d[t\s]\d\d:\d\d:\d\d(?:\.\d+)?(?:z|[-+]\d\d:\d\d)/i)

    def _rfc2822(text, limit: 128)
      __strictly(text, limit, /(?:[a-z]{3}\s*,\s+)?\d\d?\s+[a-z]{3}\s+-?\d{2,}\s+\d\d:\d\d(?::\d\d)?\s*(?:[-+]\d{4}|[a-z]+)/i)
    end
    alias _rfc822 _rfc2822

    def _httpdate(text, limit: 128)
      __strictly(text, limit, /[a-z]+\s*,\s+\d\d[-\s]+[a-z]{3}[-\s]-?\d{2,4}\s+\d\d:\d\d:\d\d\s+gmt
                              |[a-z]{3}\s+[a-z]{3}\s+\d\d?\s+\d\d:\d\d:\d\d\s+\d{4}/xi)
    end

    def _jisx0301(text, limit: 128)
      fields = __strictly(text, limit, /[mtshr]\d\d\.\d\d\.\d\d(?:t\d\d:\d\d(?::\d\d(?:[,.]\d*)?)?(?:z|[-+]\d\d(?::?\d\d)?)?)?/i)
      fields.empty? ? _iso8601(text, limit:) : fields
    end

    def __strictly(text, limit, form)
      text.nil? || !__text(text, limit).match?(/\A\s*#{form}\s*\z/) ? {} : _parse(text, true, limit:)
    end

    def __text(text, limit)
      string = String.try_convert(text) or raise TypeError, "no implicit conversion of #{text.class} into String"
      raise ArgumentError, "string length too long: #{string.size}" if limit && string.size > limit

      string
    end

    def __from(fields, start)
      raise Date::Error, "invalid date" if fields.nil? || fields.key?(:leftover)

      has_clock = self <= DateTime
      offset = fields[:offset] || 0
      if fields[:seconds]
        moment = DateTime.__make(2_440_588, fields[:seconds] + offset, offset, start)
        return has_clock ? __make(2_440_588, fields[:seconds] + offset, offset, start) : __make(moment.jd, 0, 0, start)
      end
      jd = __jd_from(fields, start)
      return __make(jd, 0, 0, start) unless has_clock

      jd ||= Date.today.jd if (fields.keys - %i[hour min sec sec_fraction zone offset]).empty? && fields.key?(:hour)
      seconds = __clock(0, fields[:hour] || 0, fields[:min] || 0, fields[:sec] == 60 ? 59 : fields[:sec])
      __make(jd, seconds + (fields[:sec_fraction] || 0), offset.abs <= 86_400 ? offset : 0, start)
    end

    # Fields larger than the largest given are today's, and smaller ones are their first.
    def __jd_from(fields, start)
      year, month, day, weekday = fields.values_at(:year, :mon, :mday, :wday)
      return __civil_jd(year, month, day, start) if year && month && day

      today = Date.today
      weekday ||= fields[:cwday] && fields[:cwday] % 7
      if fields[:yday] then __ordinal_jd(year || today.year, fields[:yday], start)
      elsif month || day then __civil_jd(year || today.year, month || (year ? 1 : today.month), day || 1, start)
      elsif fields[:cwyear] || fields[:cweek]
        __commercial_jd(fields[:cwyear] || today.cwyear, fields[:cweek] || 1, weekday ? (weekday + 6) % 7 + 1 : 1, start)
      elsif (week = fields[:wnum0] || fields[:wnum1] || (0 if year && weekday))
        first_day = fields[:wnum1] && !fields[:wnum0] ? 1 : 0
        seventh = __to_jd(year || today.year, 1, 7, start)
        jd = seventh - (seventh + 1 - first_day) % 7 + (week - 1) * 7 + ((weekday || first_day) - first_day) % 7
        jd if __to_civil(jd, start)[0] == (year || today.year)
      elsif year then __civil_jd(year, 1, 1, start)
      elsif weekday then today.jd - today.wday + weekday
      end
    end

    def __zone_offset(zone)
      zone = zone.downcase.squeeze(" ")
      sign, hours, minutes, seconds = Primitive.regexp_captures(/\A(?:gmt|utc?)?([-+])(\d\d?):?(\d\d)?:?(\d\d)?\z/, zone)
      if sign
        return if hours.to_i > 23 || minutes.to_i > 59 || seconds.to_i > 59

        return (hours.to_i * 3600 + minutes.to_i * 60 + seconds.to_i) * (sign == "-" ? -1 : 1)
      end
      return zone == "z" ? 0 : Primitive.time_parse_offset(zone.upcase) if zone.size == 1

      name, season = Primitive.regexp_captures(/\A(.+?)(?: (standard time|daylight time|dst))?\z/, zone)
      hours = __zone_hours[name]
      hours && (hours * 3600).to_i + (season&.start_with?("d") ? 3600 : 0)
    end

    def __zone_hours
      @zone_hours ||= {
        0 => "ut utc gmt wet", 1 => "bst cet met mez west wat", 2 => "cest mest mesz eet sast cat", 3 => "eest msk eat",
        4 => "msd", 5 => "pkt", 5.5 => "ist", 7 => "ict wib", 8 => "sgt hkt awst pht", 9 => "jst kst", 9.5 => "acst",
        10 => "aest", 10.5 => "acdt", 11 => "aedt", 12 => "nzst", 13 => "nzdt", -2.5 => "ndt", -3 => "adt brt art",
        -3.5 => "nst", -4 => "edt ast atlantic", -5 => "est cdt eastern", -6 => "cst mdt central",
        -7 => "mst pdt mountain", -8 => "pst akdt pacific", -9 => "akst", -10 => "hst",
      }.flat_map { |hours, names| names.split.map { [_1, hours] } }.to_h
    end
  end
end
