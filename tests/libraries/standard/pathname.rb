require "pathname"
require "tmpdir"

path = Pathname("/srv/app/../lib/tool.tar.gz")
p path.cleanpath, path.sub_ext(".xz").basename, path.cleanpath.relative_path_from("/srv/app"), path.each_filename.to_a
Dir.mktmpdir do |folder|
  root = Pathname(folder)
  (root / "a/b").mkpath
  (root / "a/b/note").write("one\ntwo\n")
  p root.find.map { |entry| entry.relative_path_from(root) }, root.glob("**/note").first.readlines
  (root / "a").rmtree
  p root.children
end
