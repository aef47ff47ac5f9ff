require "csv"

text = %(name,born,note\r\n"Lovelace, Ada",1815,"said ""hi""\nand left"\r\nGödel,1906,\r\n)
table = CSV.parse(text, headers: true, converters: :numeric, header_converters: :symbol)
p table.headers, table.map(&:to_h), table[:born].sum
puts table.to_csv, CSV.generate(col_sep: ";", force_quotes: true) { |csv| csv << [1, nil, "a;b"] }
p "2024-02-29,1.5".parse_csv(converters: %i[date float]).map(&:class)
begin
  CSV.parse(%(a,"b))
rescue CSV::MalformedCSVError => e
  p e.message
end
