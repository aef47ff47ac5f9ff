# A byte order mark may say that conversion is needed where the mode names the same encoding twice.
reader, writer = IO.pipe
writer.write "\uFEFFé,1\nü,2\n".encode("UTF-16LE")
writer.close
p IO.new(reader.fileno, "r:BOM|UTF-8:UTF-8", autoclose: false).readlines # prints: ["é,1\n", "ü,2\n"]
