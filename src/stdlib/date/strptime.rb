# `Date._strptime`: reading text by a format.

class Date
  class << self
    def strptime(text = "-4712-01-01", format = __default_format, start = ITALY) = __from(_strptime(text, format), start)

    def _strptime(text, format = __default_format)
      rest = +"" << __text(text, nil)
      fields = {}
      return unless __read(rest, __text(format, nil), fields)

      century = fields.delete(:century)
      half = fields.delete(:half)
      %i[year cwyear].each { fields[_1] += century * 100 if century && fields[_1] }
      fields[:hour] = fields[:hour] % 12 + half if half && fields[:hour]
      fields[:leftover] = rest unless rest.empty?
      fields
    end

    def __default_format = self <= DateTime ? "%FT%T%z" : "%F"

    def __eat(rest, pattern) = Primitive.regexp_take(pattern, rest, "")&.first

    def __read(rest, format, fields)
      pieces = format.split(/(%[-0^#_]?:{0,3}[EO]?.|\s+)/m).reject(&:empty?)
      pieces.each_with_index.all? do |piece, index|
        if piece.strip.empty? then __eat(rest, /\A(\s*)/)
        elsif piece.size == 1 || !piece.start_with?("%") then rest.delete_prefix!(piece)
        else __read_directive(rest, piece, fields, pieces[index + 1]&.match?(/\A(?:\d|%[EO]?[CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy])/))
        end
      end
    end

    # With `is_crowded` another number follows at once, so this one may not take every digit.
    def __read_directive(rest, directive, fields, is_crowded)
      letter = directive[-1]
      key, range, width = __numeric_directives[letter]
      if key
        number = __eat(rest, width == 2 ? /\A( \d|\d\d?)/ : /\A(\d{1,#{width}})/)&.to_i
        return false unless number && range.cover?(number)

        fields[:century] ||= number >= 69 ? 19 : 20 if letter == "y" || letter == "g"
        return fields[key] = number
      end
      expansion = __composite_directives[letter]
      expansion ? __read(rest, expansion, fields) : __read_other(rest, directive, fields, is_crowded)
    end

    def __read_other(rest, directive, fields, is_crowded)
      case letter = directive[-1]
      when "Y", "G"
        fields.delete(:century)
        fields[letter == "Y" ? :year : :cwyear] = __eat(rest, is_crowded ? /\A([-+]?\d{1,4})/ : /\A([-+]?\d+)/)&.to_i
      when "C" then fields[:century] = __eat(rest, is_crowded ? /\A([-+]?\d\d?)/ : /\A([-+]?\d+)/)&.to_i
      when "A", "a" then fields[:wday] = __read_name(rest, DAYNAMES) || __read_name(rest, ABBR_DAYNAMES)
      when "B", "b", "h" then fields[:mon] = __read_name(rest, MONTHNAMES) || __read_name(rest, ABBR_MONTHNAMES)
      when "L", "N" then fields[:sec_fraction] = __fraction(__eat(rest, is_crowded ? /\A(\d{1,#{letter == "L" ? 3 : 9}})/ : /\A(\d+)/))
      when "P", "p" then fields[:half] = __eat(rest, /\A([ap])(?:m|\.m\.)/i)&.then { _1.casecmp?("p") ? 12 : 0 }
      when "s" then fields[:seconds] = __eat(rest, /\A(-?\d+)/)&.to_i
      when "Q" then fields[:seconds] = __eat(rest, /\A(-?\d+)/)&.then { Rational(_1.to_i, 1000) }
      when "Z", "z"
        zone = __eat(rest, /\A((?:gmt|utc?)?[-+]\d+(?::\d+){0,2}|[[:alpha:].\s]+(?:standard|daylight)\s+time\b|[[:alpha:]]+(?:\s+dst)?\b)/i)
        zone && fields.update(zone:, offset: __zone_offset(zone))
      else rest.delete_prefix!(letter == "%" ? letter : directive)
      end
    end

    def __read_name(rest, names) = names.index { |name| name && rest[0, name.size].casecmp?(name) && rest.slice!(0, name.size) }

    def __numeric_directives
      @numeric_directives ||= {
        "de" => [:mday, 1..31, 2], "Hk" => [:hour, 0..24, 2], "Il" => [:hour, 1..12, 2], "j" => [:yday, 1..366, 3],
        "M" => [:min, 0..59, 2], "m" => [:mon, 1..12, 2], "S" => [:sec, 0..60, 2], "U" => [:wnum0, 0..53, 2],
        "W" => [:wnum1, 0..53, 2], "u" => [:cwday, 1..7, 1], "V" => [:cweek, 1..53, 2], "w" => [:wday, 0..6, 1],
        "y" => [:year, 0..99, 2], "g" => [:cwyear, 0..99, 2],
      }.flat_map { |letters, meaning| letters.chars.map { [_1, meaning] } }.to_h
    end

    def __composite_directives
      @composite_directives ||= {
        "c" => "%a %b %e %H:%M:%S %Y", "D" => "%m/%d/%y", "x" => "%m/%d/%y", "F" => "%Y-%m-%d", "R" => "%H:%M",
        "r" => "%I:%M:%S %p", "T" => "%H:%M:%S", "X" => "%H:%M:%S", "v" => "%e-%b-%Y", "n" => " ", "t" => " ",
        "+" => "%a %b %e %H:%M:%S %Z %Y",
      }
    end
  end
end
