require "chunky_png"
require "digest"

image = ChunkyPNG::Image.new(48, 32, ChunkyPNG::Color::WHITE)
image.circle(20, 16, 12, ChunkyPNG::Color.from_hex("#336699"), ChunkyPNG::Color.rgba(255, 0, 0, 128))
image.line(0, 0, 47, 31, ChunkyPNG::Color::BLACK)
image.metadata["Title"] = "Circle"
copy = ChunkyPNG::Image.from_blob(image.to_blob(interlace: true))
p copy == image, copy.metadata, copy.palette.size, Digest::MD5.hexdigest(copy.rotate_right.resample_bilinear(20, 20).to_rgba_stream)
