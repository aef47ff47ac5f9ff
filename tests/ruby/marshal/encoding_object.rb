# An Encoding comes back as itself.
p Marshal.load(Marshal.dump([Encoding::EUC_JP])) # prints: [#<Encoding:EUC-JP>]
