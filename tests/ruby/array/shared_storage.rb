# Long slices share storage, and edits near the front move the front. Neither may show.
random = Random.new(7)
list = (0...2000).to_a
kept = []
600.times do |turn|
  at = random.rand(turn.even? ? 20 : list.size)
  case random.rand(9)
  when 0 then kept << list[at, 300]
  when 1 then list.delete_at(at)
  when 2 then list[at, 5] = [turn, -turn]
  when 3 then list.unshift(*1..random.rand(3))
  when 4 then list.shift
  when 5 then list.insert(at, turn, turn)
  when 6 then kept << [].replace(list).unshift(turn)
  when 7 then kept.last&.fill(turn, 1, 2)
  else list.unshift(turn).push(turn)
  end
end
p [list, *kept].map { |one| one.each_with_index.sum { |value, index| value * index } }.sum
p list.sample(500, random: Random.new(1)).sum, list[(900..3).step(-7)].sum

words = Array.new(400) { ["b", "a\0", "a", "", "abcdefgh", "é"][_1 * 7 % 6].dup }
p words.sort.uniq, (words + ["abcdefghi"]).sort.uniq.size
p words.max_by(400) { _1.size }.uniq.first
p [1.5, 2.0, 2].index(2.0), [0.5, -0.0].include?(0.0), ([1] * 20 + [nil]).all?, ([nil] * 20 + [1]).one?
