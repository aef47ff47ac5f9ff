# RDoc reads source through Ripper::Filter.
require "rdoc/rdoc"
require "tmpdir"

Dir.mktmpdir do |folder|
  File.write("#{folder}/cart.rb", "class Cart\n  # Adds *one* item.\n  def add(item, count: 1) = count\nend\n")
  RDoc::RDoc.new.document(["--quiet", "--output=#{folder}/doc", "#{folder}/cart.rb"])
  page = File.read("#{folder}/doc/Cart.html")
  p page.include?("(item, count: 1)"), page[%r{Adds <strong>.*</strong> item}]
end
