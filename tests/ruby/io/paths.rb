# File names as text.
["", "/", "a", "/a/b.tar.gz", "a/b//", ".profile", "a.", "../x/./y"].each do |path|
  p [File.dirname(path), File.basename(path), File.basename(path, ".*"), File.extname(path), File.expand_path(path, "/r/s")]
end
p File.join("a/", "/b", ["c", ""]), File.dirname("/a/b/c", 2)
patterns = ["*", "c?t", "c[^b-z]t", "**/*.rb", "{cat,dog}", "\\*"]
["cat", ".cat", "lib/a/b.rb", "*"].each do |name|
  p(patterns.map { |pattern| File.fnmatch?(pattern, name, File::FNM_PATHNAME | File::FNM_EXTGLOB) })
end
