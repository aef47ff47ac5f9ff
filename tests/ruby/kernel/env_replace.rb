# `ENV.replace` knows a name by its bytes.
ENV["GRÜN"] = "old"
ENV.replace("GRÜN".b => "new")
p ENV["GRÜN"], ENV.size
