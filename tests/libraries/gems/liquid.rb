require "liquid"

template = Liquid::Template.parse(<<~TEXT, error_mode: :strict)
  {% assign sorted = items | sort: "price" -%}
  {% for item in sorted -%}
  {{ forloop.index }}. {{ item.name | capitalize | escape }}: {{ item.price | times: 1.2 | round: 2 }}{% if item.price > 5 %} (dear){% endif %}
  {% endfor -%}
  {{ "2024-02-29" | date: "%b %-d" }} {{ 7 | divided_by: 0 }}
TEXT
puts template.render("items" => [{ "name" => "fish & chips", "price" => 8.95 }, { "name" => "tea", "price" => 1.1 }])
