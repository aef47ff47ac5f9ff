# Arrays that contain themselves.
a = [1]
a << a
b = [1]
b << b
p [a, a == b, a.eql?(b), a <=> b, a.hash == [1, a].hash, a.flatten(2).size]  # prints: [[1, [...]], true, true, 0, true, 4]
a.flatten  # raises: ArgumentError: tried to flatten recursive array
a.join  # raises: ArgumentError: recursive array join
p [[1, [2, [3, [nil]]]].flatten, [1, [:a, ["b", nil]], 2.5].join("-"), [[1, 2], [3, 4]].transpose]  # prints: [[1, 2, 3, nil], "1-a-b--2.5", [[1, 3], [2, 4]]]
