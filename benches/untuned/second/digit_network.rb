# Trains a small neural network by gradient descent, with layers as objects.
class Layer
  def initialize(inputs, outputs, random)
    @weights = Array.new(outputs) { Array.new(inputs) { random.rand - 0.5 } }
    @biases = Array.new(outputs, 0.0)
  end

  def forward(input)
    @input = input
    @output = @weights.each_with_index.map do |row, unit|
      total = @biases[unit]
      row.each_with_index { |weight, i| total += weight * input[i] }
      1.0 / (1.0 + Math.exp(-total))
    end
  end

  def backward(errors, rate)
    passed = Array.new(@input.size, 0.0)
    errors.each_with_index do |error, unit|
      delta = error * @output[unit] * (1 - @output[unit])
      row = @weights[unit]
      row.size.times do |i|
        passed[i] += row[i] * delta
        row[i] += rate * delta * @input[i]
      end
      @biases[unit] += rate * delta
    end
    passed
  end
end

SEGMENTS = %w[1111110 0110000 1101101 1111001 0110011 1011011 1011111 1110000 1111111 1111011].freeze
random = Random.new(8)
layers = [[7, 24], [24, 16], [16, 10]].map { |inputs, outputs| Layer.new(inputs, outputs, random) }
right = Hash.new(0)
rounds = (20_000 * (ARGV[0] || 1).to_f).to_i
rounds.times do |round|
  digit = random.rand(10)
  input = SEGMENTS[digit].each_char.map { |lit| lit.to_i + (random.rand - 0.5) * 0.3 }
  output = layers.reduce(input) { |signal, layer| layer.forward(signal) }
  right[round * 4 / rounds] += 1 if output.index(output.max) == digit
  errors = output.map.with_index { |value, unit| (unit == digit ? 1 : 0) - value }
  layers.reverse.reduce(errors) { |back, layer| layer.backward(back, 0.8) }
end
p right
