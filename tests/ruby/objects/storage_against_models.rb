# Seeded runs of changes to a Hash, an Array and an object's instance variables agree with simple models of them.
rng = Random.new(7)

hash = {}
pairs = []
3000.times do |step|
  key = [rng.rand(60), "k#{rng.rand(30)}", [rng.rand(5), :a], rng.rand(8) / 2.0][rng.rand(4)]
  at = pairs.index { |known, _| known.eql?(key) }
  case rng.rand(8)
  when 0..3 then hash[key] = at ? pairs[at][1] = step : (pairs << [key, step]; step)
  when 4..6 then raise "delete" unless hash.delete(key) == (at && pairs.delete_at(at)[1])
  else raise "shift" unless hash.shift == pairs.shift
  end
  raise "look-up" unless hash.key?(key) == pairs.any? { |known, _| known.eql?(key) }
end
p hash.to_a == pairs # prints: true

# Long slices share storage, so each side must keep what it had when the other is written to.
array = Array.new(700) { |index| index.to_s }
text = array.join(" ")
kept = []
200.times do |step|
  case rng.rand(6)
  when 0 then array.push(step.to_s) && text << " #{step}"
  when 1 then array.unshift(step.to_s) && text.prepend("#{step} ")
  when 2 then array.shift && text.sub!(/\A\d+ /, "")
  when 3 then array.pop && text.sub!(/ \d+\z/, "")
  when 4 then (array[0] = step.to_s) && text.sub!(/\A\d+/, step.to_s)
  else kept << [array[1..], text[(text.index(" ") + 1)..]]
  end
end
p array.join(" ") == text # prints: true
p kept.size > 10, kept.all? { |slice, words| slice.join(" ") == words }
# prints: true
# prints: true

# Past its cell an object overflows, and past 400 names it keeps a table.
[3, 40, 450].each do |names|
  object = Object.new
  model = {}
  (names * 4).times do |step|
    name = :"@v#{rng.rand(names * 2)}"
    if model.key?(name) && rng.rand(30).zero?
      raise "remove" unless object.remove_instance_variable(name) == model.delete(name)
    else
      object.instance_variable_set(name, model[name] = step.to_s)
    end
  end
  p [object, object.dup].all? { |each| each.instance_variables.map { [_1, each.instance_variable_get(_1)] } == model.to_a }
end
# prints: true
# prints: true
# prints: true
