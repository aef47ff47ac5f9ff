require "erubi"

engine = Erubi::Engine.new("<ul>\n<% items.each do |item| %>\n  <li><%= item %> <%== item %></li>\n<% end %>\n</ul>\n", escape: true)
puts Struct.new(:items).new(["a & b", "<ü>"]).instance_eval(engine.src)
