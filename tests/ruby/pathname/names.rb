# Pathname is there without a `require`.
texts = ["", "/", ".", "..", "a", "a/", "a/.", "./a", "/a/../..", "a//b/../c/", "../a/.."]
paths = texts.map { Pathname(it) }
p paths.map { it.cleanpath.to_s }  # prints: [".", "/", ".", "..", "a", "a", "a", "a", "/", "a/c", ".."]
p paths.map { it.cleanpath(true).to_s }  # prints: [".", "/", ".", "..", "a", "a/", "a/.", "a", "/a/../..", "a/b/../c/", "../a/.."]
p paths.map { it.parent.to_s }  # prints: ["..", "/", "..", "../..", ".", ".", ".", ".", "/a/../../..", "a//b/..", "../a/../.."]
p paths.map { (it + "b").to_s }  # prints: ["b", "/b", "b", "../b", "a/b", "a/b", "a/b", "./a/b", "/a/../../b", "a//b/../c/b", "../a/../b"]
p paths.map { (it + ".").to_s }  # prints: [".", "/", ".", "..", "a", "a", "a", "./a", "/a/../..", "a//b/../c", "../a/.."]
p paths.map { (Pathname("x/y") + it).to_s }  # prints: ["x/y", "/", "x/y", "x", "x/y/a", "x/y/a/", "x/y/a/.", "x/y/a", "/a/../..", "x/y/a//b/../c/", "x/a/.."]
p paths.map { (Pathname("/") + it).to_s }  # prints: ["/", "/", "/", "/", "/a", "/a/", "/a/.", "/a", "/a/../..", "/a//b/../c/", "/a/.."]
p paths.map { it.ascend.map(&:to_s) }  # prints: [[""], ["/"], ["."], [".."], ["a"], ["a/"], ["a/.", "a"], ["./a", "."], ["/a/../..", "/a/..", "/a", "/"], ["a//b/../c/", "a//b/..", "a//b", "a"], ["../a/..", "../a", ".."]]
p [Pathname("/a/b").relative_path_from("/a/c/d"), Pathname("a.rb").sub_ext(".rs"), Pathname("a").join("b", "/c", "d")]  # prints: [#<Pathname:../../b>, #<Pathname:a.rs>, #<Pathname:/c/d>]
Pathname("a").relative_path_from("/")  # raises: ArgumentError: different prefix: "" and "/"
p [Pathname(__dir__).directory?, Pathname(__dir__).children.all?(Pathname), Pathname("/").root?]  # prints: [true, true, true]
