# Escaping for HTML and URLs, and undoing it.
require "cgi/escape"
require "erb/escape"

text = %(<a href="?q=é&r='1 2'">*~+%</a>)
p CGI.escapeHTML(text), CGI.escape(text), CGI.escapeURIComponent(text), ERB::Escape.html_escape(:<)
p CGI.unescapeHTML("&lt;&#233;&#x1F600;&amp;amp;&apos;&nbsp;&#;&#99999999999;&"), CGI.unescape("a+%C3%A9%2%zz%")
p CGI.unescapeURIComponent("a+%20"), CGI.escapeHTML("<".encode("UTF-16LE")).size
p CGI.escapeElement("<b><br></b>", "b"), CGI.unescapeElement("&lt;b&gt;&lt;br&gt;", "b")
