# Detailed messages underline their source already. The gem of this name needs CRuby's parser, and must not load.
