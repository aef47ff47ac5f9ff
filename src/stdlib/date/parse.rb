# `Date._parse`: each step takes what it recognises out of the text, and the first form of date that fits wins.

class Date
  class << self
    def _parse(text, complete = true, limit: 128)
      text = __text(text, limit).split(%r{[^-+',./:@[:alnum:]\[\]]+}, -1).join(" ")
      fields = {}
      weekday, = __take(text, /\b(sun|mon|tue|wed|thu|fri|sat)[^-\/\d\s]*/i)
      fields[:wday] = ABBR_DAYNAMES.index(weekday.capitalize) if weekday
      __parse_clock(text, fields)
      __parse_written(text, fields) || __parse_numeric(text, fields) || __parse_partial(text, fields) || __parse_digits(text, fields)
      __parse_remainder(text, fields)
      is_bc = fields.delete(:bc) || __take(text, /\b(bce?\b|b\.c\.)/i)
      is_short = fields.delete(:short_year) && complete && !is_bc
      %i[year cwyear].each do |key|
        next unless fields[key]

        fields[key] = 1 - fields[key] if is_bc
        fields[key] += fields[key] >= 69 ? 1900 : 2000 if is_short
      end
      fields[:offset] = __zone_offset(fields[:zone]) if fields[:zone]
      fields
    end

    def __take(text, pattern) = Primitive.regexp_take(pattern, text, " ")

    def __parse_clock(text, fields)
      hour, min, sec, digits, half, zone = __take(text, /
        (?<!\d)(\d+)(?=\s*:\s*\d|h\b|h\s*\d|\s*[ap](?:m\b|\.m\.))
        (?:\s*[:h]\s*(\d+)(?:\s*[:m]\s*(\d+)(?:[,.](\d+))?(?:s\b)?|m\b)?|h)?
        (?:\s*([ap])(?:m\b|\.m\.))?
        (?:\s*((?:gmt|utc?)?[-+]\d+(?::\d+){0,2}|[[:alpha:].\s]+(?:standard|daylight)\stime\b|[[:alpha:]]+(?:\sdst)?\b))?/xi)
      return unless hour

      fields[:hour] = half ? hour.to_i % 12 + (half.casecmp?("p") ? 12 : 0) : hour.to_i
      fields.update({ min: min&.to_i, sec: sec&.to_i, sec_fraction: __fraction(digits), zone: }.compact)
    end

    def __fraction(digits) = digits && Rational(digits.to_i, 10**digits.size)

    def __month_pattern = /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i
    def __month_number(name) = ABBR_MONTHNAMES.index(name[0, 3].capitalize).to_s

    def __parse_written(text, fields)
      era = /(?:(b(?:ce?|\.c\.(?:e\.)?))|c(?:e|\.e\.)|a(?:d|\.d\.))(?![a-z])/i
      day, month, bc, year = __take(text, /('?\d+)[^-\d\s]*\s*#{__month_pattern}[^-\d\s']*(?:\s*#{era}?\s*('?-?\d+)(?:(?:st|nd|rd|th)\b)?)?/io)
      month, day, bc, year = __take(text, /\b#{__month_pattern}[^-\d\s']*\s*('?\d+)[^-\d\s']*(?:\s*,?\s*#{era}?\s*('?-?\d+))?/io) unless month
      return unless month

      fields[:bc] = true if bc
      __place(fields, year, __month_number(month), day)
    end

    def __parse_numeric(text, fields)
      if (parts = __take(text, /('?[-+]?\d+)-(\d+)-('?-?\d+)/))
        __place(fields, *parts)
      elsif (parts = __take(text, /\b([mtshr])(\d+)\.(\d+)\.(\d+)/i))
        fields.update(year: __eras[parts[0].upcase][1] + parts[1].to_i, mon: parts[2].to_i, mday: parts[3].to_i)
      elsif (parts = __take(text, /('?-?\d+)-#{__month_pattern}[^-.]*-('?-?\d+)/io))
        __place(fields, parts[2], __month_number(parts[1]), parts[0])
      elsif (parts = __take(text, /\b#{__month_pattern}[^-.]*-('?-?\d+)(?:-('?-?\d+))?/io))
        __place(fields, parts[2], __month_number(parts[0]), parts[1])
      elsif (parts = __take(text, %r{('?-?\d+)/\s*('?\d+)(?:\D\s*('?-?\d+))?}) || __take(text, /('?-?\d+)\.\s*('?\d+)\.\s*('?-?\d+)/))
        __place(fields, *parts)
      end
    end

    # Whichever part is long or has an apostrophe is the year, wherever it stands.
    def __place(fields, year, month, day)
      is_year = ->(part) { part && (part.start_with?("'") || part.count("0-9") > 2) }
      year, month, day = nil, year, month if year && !day
      year, month, day = month, day, year if !year && is_year[month]
      year, day = day, year if is_year[day] && !is_year[year]
      year, month, day = month, day, year if is_year[month]
      fields[:short_year] = true if year && year.size <= 2 && !year.start_with?("-", "+") || year&.match?(/\A'\d\d\z/)
      fields.update({ year:, mon: month, mday: day }.compact.transform_values { _1.delete("'").to_i })
    end

    def __parse_partial(text, fields)
      [
        [/\b(\d\d|\d{4})?-?w(\d\d)(?:-?(\d))?\b/i, :cwyear, :cweek, :cwday], [/-w-(\d)\b/i, :cwday],
        [/--(\d\d)?-(\d\d)\b/, :mon, :mday], [/--(\d\d)(\d\d)?\b/, :mon, :mday],
        [/(?<![,.])\b(\d\d|\d{4})-(\d{3})\b/, :year, :yday], [/\B-(\d{3})\b/, :yday], [/'(\d+)\b/, :year],
        [/(\d+)(?:st|nd|rd|th)\b/i, :mday],
      ].each do |pattern, *keys|
        parts = __take(text, pattern) or next
        return __assign(fields, keys, parts)
      end
      month, = __take(text, /\b#{__month_pattern}\S*/io)
      month && fields.update(mon: __month_number(month).to_i)
    end

    def __assign(fields, keys, parts)
      fields[:short_year] = true if keys[0].end_with?("year") && parts[0]&.size == 2
      fields.update(keys.zip(parts).to_h.compact.transform_values(&:to_i))
    end

    # A run of digits, read by its length.
    def __parse_digits(text, fields)
      sign, date, clock, digits, zone = __take(text, /('?-?)(\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[,.](\d+))?)?(?:\s*(z\b|[-+]\d{1,4}\b))?/i)
      return unless date

      fields.update({ sec_fraction: __fraction(digits), zone: }.compact)
      # A fraction makes the last digits seconds.
      return __assign(fields, %i[sec min hour mday mon year], date.reverse.unpack("a2a2a2a2a2a4").reject(&:empty?).map(&:reverse)) if digits && !clock

      widths, *keys = {
        2 => ["a2", :mday], 3 => ["a3", :yday], 4 => ["a2a2", :mon, :mday], 5 => ["a2a3", :year, :yday],
        6 => ["a2a2a2", :year, :mon, :mday], 7 => ["a4a3", :year, :yday],
      }.fetch(date.size) { ["a4a2a2a2a2a2", :year, :mon, :mday, :hour, :min, :sec] }
      __assign(fields, keys, date.unpack(widths).reject(&:empty?))
      __assign(fields, %i[hour min sec], clock.unpack("a2a2a2").reject(&:empty?)) if clock
      if sign == "-" && fields[:year]
        fields[:year] = -fields[:year]
        fields.delete(:short_year)
      end
      fields
    end

    def __parse_remainder(text, fields)
      number = __take(text, /\A\s*(\d\d?)\s*\z/)&.first&.to_i or return
      if fields[:hour] && !fields[:mday] && number.between?(1, 31) then fields[:mday] = number
      elsif fields[:mday] && !fields[:hour] && number <= 24 then fields[:hour] = number
      end
    end
  end
end
