# CGI's methods for escaping.
class CGI
  include CGI::Escape
  extend CGI::Escape

  module Escape
    def escape(text)
      Primitive.escape_url(text, true)
    end

    def unescape(text, encoding = Encoding::UTF_8)
      Primitive.unescape_url(text, true, encoding)
    end

    def escapeURIComponent(text)
      Primitive.escape_url(text, false)
    end
    alias escape_uri_component escapeURIComponent

    def unescapeURIComponent(text, encoding = Encoding::UTF_8)
      Primitive.unescape_url(text, false, encoding)
    end
    alias unescape_uri_component unescapeURIComponent

    def escapeHTML(text)
      Primitive.escape_html(text)
    end
    alias escape_html escapeHTML
    alias h escapeHTML

    def unescapeHTML(text)
      Primitive.unescape_html(text)
    end
    alias unescape_html unescapeHTML

    def escapeElement(text, *names)
      return text if names.flatten.empty?

      text.gsub(%r{</?(?:#{names.join('|')})\b[^<>]*+>?}im) { |tag| Primitive.escape_html(tag) }
    end
    alias escape_element escapeElement

    def unescapeElement(text, *names)
      return text if names.flatten.empty?

      text.gsub(%r{&lt;/?(?:#{names.join('|')})\b(?:(?!&[lg]t;).)*+(?:&gt;)?}im) { |tag| Primitive.unescape_html(tag) }
    end
    alias unescape_element unescapeElement
  end
end
