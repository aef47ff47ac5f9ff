# What CRuby has loaded at start-up, and Rutile loads when it is first used.

module Ruby
end

module Kernel
  private def gem(...)
    Gem # Loading RubyGems replaces this method.
    gem(...)
  end
end
