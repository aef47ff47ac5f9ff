# Conditions, loops, case and flip-flops.
def kind(value)
  case value
  when 1, :one, "one" then :one
  when nil then :nothing
  else :other
  end
end
p [1, 1.0, :one, "one", nil, 2, false].map { kind(it) }  # prints: [:one, :one, :one, :one, :nothing, :other, :other]
p(case 5 when *[1, 2] then :low when 3..9 then :high end)  # prints: :high
p(case when nil, *[false] then 1 when 2 > 1 then 2 end)  # prints: 2

count = 0
begin
  count += 1
end while false
count += 1 until count >= 3
p count  # prints: 3

for key, value in { a: 1, b: 2 } do end
p [key, value]  # prints: [:b, 2]
for first, *rest in [[1, 2, 3]] do end
p [first, rest]  # prints: [1, [2, 3]]
p(for number in 1..9 do break number * 2 if number > 2 end)  # prints: 6
p((1..9).select { true if (it % 4 == 0)..(it.even?) })  # prints: [4, 8]
p((1..9).select { true if (it % 4 == 0)...(it.even?) })  # prints: [4, 5, 6, 8, 9]
p [nil && 1, false || nil, (1 and 2), (not 1)]  # prints: [nil, nil, 2, false]
p((1..3).map { /#{it}/o })  # prints: [/1/, /1/, /1/]
