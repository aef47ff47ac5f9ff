require "erb"

template = ERB.new(<<~TEXT, trim_mode: "-")
  <%# A comment -%>
  <% items.each do |item| -%>
  <li><%= ERB::Util.h(item) %> at /<%= ERB::Util.url_encode(item) %></li>
  <% end -%>
  <%% literal %>
TEXT
puts template.result_with_hash(items: ["fish & chips", "<crème>"])
total = 3
puts ERB.new("% total += 1\n<%= total %>\n", trim_mode: "%").result(binding)
puts Class.new { ERB.new("Hello <%= name %>").def_method(self, "render(name)") }.new.render("Ada")
