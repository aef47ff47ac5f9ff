# A converter keeps unfinished characters and undelivered output between calls.
converter = Encoding::Converter.new("UTF-8", "ISO-2022-JP")
p converter.convpath.flatten.uniq, ["\xE6", "\x97\xA5"].map { |piece| converter.convert(piece).b }, converter.finish.b
converter = Encoding::Converter.new("EUC-JP", "UTF-8")
source = "a\xA1d".b
result = +""
p converter.primitive_convert(source, result), converter.primitive_errinfo, converter.putback, result
p converter.primitive_convert("\xA4\xA2".b, result, nil, 1), converter.primitive_convert(+"", result), result
p Encoding::BINARY, Encoding::SJIS.names, Encoding.compatible?("a", "é".b), Encoding::UTF_16.dummy?
