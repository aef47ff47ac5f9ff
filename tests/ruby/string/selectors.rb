# Character selectors: ranges, negation and escapes.
def show
  p yield
rescue StandardError => e
  puts "#{e.class}: #{e.message}"
end

p "hello".tr("a-y", "b-z"), "hello".tr("^l", "*"), "héllo".tr("éo", "eö"), "hello".tr("el", ""), "a-b".tr("a\\-", "12")
p "a\\b".delete("\\a"), "a\\b".delete("a\\"), 10.times.map { |shift| "aé".tr("a", (98 + shift).chr + "ö") }
p "aabbcc".tr_s("a-b", "x"), "語語a".squeeze, "a  b".squeeze(" "), "héllo".delete("^a-z"), (+"abc").delete!("x")
p "hello world".count("a-z", "^lo"), "語é語".count("語"), "--a-b--".strip("-"), "\0 a \0".strip
show { "a".tr("z-a", "b") }
show { "a".count }
