# Regexp, the String methods that take a pattern, and StringScanner. Sizes count words.
require "strscan"

def words(size, list = %w[the quick brown fox jumps over lazy dogs 1984 Rome e-mail])
  random = Random.new(size)
  Array.new(size) { list.sample(random:) }
end

def prose(size) = words(size).join(" ")
def accented(size) = words(size, %w[le cœur déçu дом mais l’âme 漢字 naïve]).join(" ")

def on_text(name, text = :prose, &operation)
  operation(name) do |size|
    subject = send(text, size)
    -> { operation.call(subject) }
  end
end

on_text("match? of an absent literal") { _1.match?(/zebra/) }
on_text("match? of alternatives, ignoring case") { _1.match?(/zebra|giraffe|okapi/i) }
on_text("match? of a whole string") { _1.match?(/\A[\w -]+\z/) }
on_text("match? of an inner literal") { _1.match?(/\w+@\w+\.com/) }
on_text("match? of a suffix") { _1.match?(/\.(?:rb|rake)\z/) }
on_text("match? of a backreference") { _1.match?(/\b(\w+) \1 \1 \1 \1 \1 \1\b/) }
on_text("match? of a repeated group") { _1.match?(/\A(?:\S+ )*\S+\z/) }
on_text("match? of look-aheads") { _1.match?(/\A(?=.*\d)(?=.*[A-Z])(?!.*zz).{8,}\z/) }
on_text("match? of lazy dots") { _1.match?(/quick.*?fox.*?\d{5}/) }
on_text("match? of nested loops") { _1.match?(/\A(?:\w+[ -]?)+[.!]\z/) }
on_text("=~ and $1") { _1 =~ /(\w+) (\w+)$/ && $1 }
on_text("match and named groups") { _1.match(/(?<first>\w+) (?<second>\w+)/)[:second] }
on_text("String#[] with a Regexp") { _1[/(\w+)\z/, 1] }
on_text("scan of words") { _1.scan(/\w+/).size }
on_text("scan of groups") { _1.scan(/(\w)(\w*)/).size }
on_text("scan of letters", :accented) { _1.scan(/\p{L}+/).size }
on_text("scan of graphemes", :accented) { _1.scan(/\X/).size }
on_text("index of a Regexp", :accented) { _1.index(/\d|e\z/) }
on_text("rindex of a Regexp") { _1.rindex(/zebra|\d{5}/) }
on_text("rindex of a String") { _1.rindex("zebra") }
on_text("partition") { _1.partition("fox").size }
on_text("sub of trailing space") { _1.sub(/\s+\z/, "").size }
on_text("gsub of a String") { _1.gsub("o", "0").size }
on_text("gsub with groups") { _1.gsub(/(\w+) (\w+)/, '\2 \1').size }
on_text("gsub with a block") { |text| text.gsub(/\b\w/) { $&.upcase }.size }
on_text("gsub with a Hash") { _1.gsub(/[aeo]/, "a" => "4", "e" => "3", "o" => "0").size }
on_text("split on whitespace") { _1.split.size }
on_text("split on a String") { _1.split("o").size }
on_text("split on a Regexp") { _1.split(/[\s-]+/).size }
on_text("split into characters", :accented) { _1.split("").size }
on_text("Regexp.escape") { Regexp.escape(_1).size }

on_text("StringScanner") do |text|
  scanner = StringScanner.new(text)
  tokens = 0
  tokens += 1 while scanner.skip(/\s+/) || scanner.scan(/\d+/) || scanner.scan(/\w+/) || scanner.getch
  tokens
end

operation("Regexp.new and a first match", large: 200) do |size|
  source = words(size).join("|")
  serial = 0
  -> { Regexp.new("#{source}|x#{serial += 1}y").match?("no such word") }
end

operation("Regexp.union", large: 200) do |size|
  list = words(size)
  -> { Regexp.union(list).source.size }
end

on_text("match? of a repeated character") { _1.match?(/(.)\1{4}/) }
