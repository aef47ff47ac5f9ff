require "rexml/document"

document = REXML::Document.new(<<~XML)
  <?xml version="1.0" encoding="UTF-8"?>
  <shelf xmlns:x="urn:extra"><!-- two books -->
    <book id="1" x:lang="fr"><title>Caf&#233; &amp; th&#xE9;</title><price>7.5</price></book>
    <book id="2"><title><![CDATA[<Tags>]]></title><price>12</price></book>
  </shelf>
XML
p REXML::XPath.match(document, "//book[price > 10]/title").map(&:text), document.root.elements["book/title"].text
document.root.add_element("book", "id" => "3").add_element("title").text = "1 < 2"
puts REXML::Formatters::Pretty.new(2).tap { |format| format.compact = true }.write(document.root, +"")
begin
  REXML::Document.new("<a><b></a>")
rescue REXML::ParseException => e
  p e.class
end
