# The escaping behind ERB::Util#html_escape.
class ERB
  module Escape
    module_function

    def html_escape(object)
      Primitive.escape_html(Primitive.is_string(object) ? object : object.to_s)
    end
  end
end
