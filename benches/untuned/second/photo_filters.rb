# Blurs, sharpens and dithers a generated picture that is kept in one flat Array.
Picture = Struct.new(:width, :height, :pixels) do
  def self.draw(width, height) = new(width, height, Array.new(width * height) { |at| yield(*at.divmod(width).reverse) })
  def [](x, y) = pixels[y.clamp(0, height - 1) * width + x.clamp(0, width - 1)]

  def convolve(kernel)
    divisor = [kernel.sum(&:sum), 1].max
    Picture.draw(width, height) do |x, y|
      total = 0
      (-1..1).each { |dy| (-1..1).each { |dx| total += self[x + dx, y + dy] * kernel[dy + 1][dx + 1] } }
      (total / divisor).clamp(0, 255)
    end
  end

  def dither
    work = pixels.map(&:to_f)
    Picture.draw(width, height) do |x, y|
      at = y * width + x
      shade = work[at] < 128 ? 0 : 255
      [[1, 7], [width - 1, 3], [width, 5], [width + 1, 1]].each do |offset, share|
        work[at + offset] += (work[at] - shade) * share / 16 if at + offset < work.size
      end
      shade
    end
  end
end

KERNELS = { blur: [[1, 2, 1], [2, 4, 2], [1, 2, 1]], sharpen: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]], edges: [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]] }.freeze
picture = Picture.draw(640, (480 * (ARGV[0] || 1).to_f).ceil) { |x, y| (127 + 90 * Math.sin(x / 9.0) * Math.cos(y / 14.0)).round + (x ^ y) % 30 }
KERNELS.each do |name, kernel|
  filtered = picture.convolve(kernel)
  puts "#{name}: #{filtered.pixels.sum} #{filtered.pixels.minmax} #{filtered.dither.pixels.count(255)}"
end
