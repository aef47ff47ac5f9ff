require "fileutils"
require "tmpdir"

Dir.mktmpdir do |folder|
  FileUtils.cd(folder) do
    FileUtils.mkdir_p("a/b/c")
    File.write("a/b/note", "text")
    FileUtils.touch("a/empty")
    FileUtils.ln_s("b/note", "a/link")
    FileUtils.cp_r("a", "copy", preserve: true)
    FileUtils.install("a/b/note", "tool", mode: 0o755)
    FileUtils.chmod("go-x", "tool")
    FileUtils.mv("copy/b", "moved")
    FileUtils.rm_rf("a")
    p Dir.glob("**/*"), File.stat("tool").mode.to_s(8), FileUtils.identical?("tool", "moved/note"), File.readlink("copy/link")
  end
end
