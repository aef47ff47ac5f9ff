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

    def strptime(text = "-4712-01-01", format = __default_format, start = ITALY) = __from(_strptime(text, format), start)
    def __default_format = self <= DateTime ? "%FT%T%z" : "%F"

    def _strptime(text, format = __default_format)
      fields = Primitive.date_read(text, format) or return
      fields[:seconds] = Rational(fields[:seconds].to_i, 1000) if Primitive.is_string(fields[:seconds])
      fields[:sec_fraction] &&= __fraction(fields[:sec_fraction])
      fields[:offset] = __zone_offset(fields[:zone]) if fields[:zone]
      fields
    end

    # Each form is tried in turn: its pattern, and the fields that its groups give.
    def __strictly(text, limit, forms)
      return {} if text.nil?

      text = __text(text, limit)
      forms.each do |pattern, keys|
        parts = Primitive.regexp_captures(pattern, text)
        return __fields(keys, parts) if parts
      end
      {}
    end

    def __fields(keys, parts)
      fields = {}
      keys.each_with_index do |key, index|
        part = parts[index] or next
        case key
        when :zone then fields.update(zone: part, offset: __zone_offset(part))
        when :sec_fraction then fields[key] = __fraction(part)
        when :month_name then fields[:mon] = __month_number(part).to_i
        when :day_name then fields[:wday] = ABBR_DAYNAMES.index(part[0, 3].capitalize)
        when :short_year, :short_cwyear then fields[key == :short_year ? :year : :cwyear] = __full_year(part, 69)
        when :mail_year then fields[:year] = __full_year(part, 50)
        else fields[key] = part.to_i
        end
      end
      fields
    end

    def __full_year(text, pivot) = text.to_i + (text.size >= 4 ? 0 : (text.to_i >= pivot ? 1900 : 2000))

    # Each form is the start of a pattern and its fields. All go on with `ending`, whose fields are `keys`.
    def __forms(forms, ending = "", *keys)
      forms.map { |source, *own| [/\A\s*#{source}#{ending}\s*\z/i, own + keys] }
    end

    def __clock_keys = %i[hour min sec sec_fraction zone]
    def __days_pattern = "(sun|mon|tue|wed|thu|fri|sat)"

    def _iso8601(text, limit: 128) = __strictly(text, limit, Date.__iso8601_forms)

    def __iso8601_forms
      @iso8601_forms ||= begin
        zone = '(z|[-+]\d+(?::?\d\d)?)?'
        extended = '(\d\d):(\d\d)(?::(\d\d)(?:[,.](\d+))?)?'
        basic = '(\d\d)(\d\d)(?:(\d\d)(?:[,.](\d+))?)?'
        __forms([['(?:([-+]?\d{2,})|-)-(\d\d)(?:-(\d\d))?', :short_year, :mon, :mday], ['---(\d\d)', :mday],
                 ['([-+]?\d{2,})?-(\d{3})', :short_year, :yday], ['(\d{4}|\d\d)?-w(\d\d)-(\d)', :short_cwyear, :cweek, :cwday],
                 ['-w-(\d)', :cwday]], "(?:t#{extended}#{zone})?", *__clock_keys) +
          __forms([['(?:(\d{4}|\d\d)|--)(\d\d)(\d\d)', :short_year, :mon, :mday], ['(\d{4}|\d\d)?(\d{3})', :short_year, :yday],
                   ['(?:(\d{4}|\d\d)|-)w(\d\d)(\d)', :short_cwyear, :cweek, :cwday]], "(?:t?#{basic}#{zone})?", *__clock_keys) +
          __forms([[extended], [basic]], zone, *__clock_keys)
      end
    end

    def _xmlschema(text, limit: 128) = __strictly(text, limit, Date.__xmlschema_forms)

    def __xmlschema_forms
      clock = '(\d\d):(\d\d):(\d\d)(?:\.(\d+))?'
      @xmlschema_forms ||= __forms([["(-?\\d{4,})(?:-(\\d\\d)(?:-(\\d\\d))?)?(?:t#{clock})?", :year, :mon, :mday, *__clock_keys[..3]],
                                    [clock, *__clock_keys[..3]], ['--(\d\d)(?:-(\d\d))?', :mon, :mday], ['---(\d\d)', :mday]],
                                   '(z|[-+]\d\d:\d\d)?', :zone)
    end

    def _rfc3339(text, limit: 128) = __strictly(text, limit, Date.__rfc3339_forms)

    def __rfc3339_forms
      @rfc3339_forms ||= __forms([['(-?\d{4})-(\d\d)-(\d\d)[t\s](\d\d):(\d\d):(\d\d)(?:\.(\d+))?(z|[-+]\d\d:\d\d)']], "",
                                 :year, :mon, :mday, *__clock_keys)
    end

    def _rfc2822(text, limit: 128) = __strictly(text, limit, Date.__rfc2822_forms)
    alias _rfc822 _rfc2822

    def __rfc2822_forms
      @rfc2822_forms ||= __forms([["(?:#{__days_pattern}\\s*,\\s+)?(\\d\\d?)\\s+#{__month_pattern}", :day_name, :mday, :month_name]],
                                 '\s+(-?\d{2,})\s+(\d\d):(\d\d)(?::(\d\d))?\s*([-+]\d{4}|[[:alpha:]]+\b)', :mail_year, :hour, :min, :sec, :zone)
    end

    def _httpdate(text, limit: 128) = __strictly(text, limit, Date.__httpdate_forms)

    def __httpdate_forms
      @httpdate_forms ||= begin
        clock = '\s+(\d\d):(\d\d):(\d\d)\s+'
        keys = %i[day_name mday month_name short_year hour min sec zone]
        __forms([["#{__days_pattern}\\s*,\\s+(\\d\\d)\\s+#{__month_pattern}\\s+(-?\\d{4})#{clock}(gmt)", *keys],
                 ["(#{DAYNAMES.join('|')})\\s*,\\s+(\\d\\d)\\s*-\\s*#{__month_pattern}\\s*-\\s*(\\d\\d)#{clock}(gmt)", *keys],
                 ["#{__days_pattern}\\s+#{__month_pattern}\\s+(\\d\\d?)#{clock}(\\d{4})", :day_name, :month_name, :mday, :hour, :min, :sec, :year]])
      end
    end

    def _jisx0301(text, limit: 128)
      fields = __strictly(text, limit, Date.__jisx0301_forms)
      return _iso8601(text, limit:) if fields.empty?

      fields.update(year: fields[:year] + __eras.fetch(text.to_str.lstrip[0].upcase) { __eras["H"] }[1])
    end

    def __jisx0301_forms
      @jisx0301_forms ||= __forms([['[mtshr]?(\d\d)\.(\d\d)\.(\d\d)', :year, :mon, :mday]],
                                  '(?:t(?:(\d\d):(\d\d)(?::(\d\d)(?:[,.](\d*))?)?(z|[-+]\d\d(?::?\d\d)?)?)?)?', *__clock_keys)
    end

    def __text(text, limit)
      string = String.try_convert(text) or raise TypeError, "no implicit conversion of #{text.class} into String"
      raise ArgumentError, "string length too long: #{string.size}" if limit && string.size > limit

      string
    end

    def __from(fields, start)
      raise Date::Error, "invalid date" if fields.nil?

      has_clock = self <= DateTime
      offset = fields[:offset] || 0
      if fields[:seconds]
        moment = DateTime.__make(2_440_588, fields[:seconds] + offset, offset, start)
        return has_clock ? __make(2_440_588, fields[:seconds] + offset, offset, start) : __make(moment.jd, 0, 0, start)
      end
      jd = __jd_from(fields, start)
      return __make(jd, 0, 0, start) unless has_clock

      jd ||= Date.today.jd if (fields.keys - %i[hour min sec sec_fraction zone offset leftover]).empty? && (fields[:hour] || fields[:min] || fields[:sec])
      seconds = __clock(0, fields[:hour] || 0, fields[:min] || 0, fields[:sec] == 60 ? 59 : fields[:sec])
      __make(jd, seconds + (fields[:sec_fraction] || 0), offset.abs <= 86_400 ? offset : 0, start)
    end

    # Fields larger than the largest given are today's, and smaller ones are their first.
    def __jd_from(fields, start)
      year = fields[:year]
      month = fields[:mon]
      day = fields[:mday]
      year && month && day ? __civil_jd(year, month, day, start) : __jd_from_partial(fields, start)
    end

    def __jd_from_partial(fields, start)
      year, month, day, weekday = fields.values_at(:year, :mon, :mday, :wday)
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
      sign, hours, minutes, seconds = Primitive.regexp_captures(/\A(?:gmt|utc?)?([-+])(\d\d?)(?::?(\d\d|(?<=:)\d))?(?::?(\d\d|(?<=:)\d))?\z/, zone)
      if sign
        return if hours.to_i > 23 || minutes.to_i > 59 || seconds.to_i > 59

        return (hours.to_i * 3600 + minutes.to_i * 60 + seconds.to_i) * (sign == "-" ? -1 : 1)
      end
      return zone == "z" ? 0 : Primitive.time_parse_offset(zone.upcase) if zone.size == 1

      name, season = Primitive.regexp_captures(/\A(.+?)(?: (standard time|daylight time|dst))?\z/, zone)
      hours = Date.__zone_hours[name]
      hours && (hours * 3600).to_i + (season&.start_with?("d") ? 3600 : 0)
    end
  end
end
