p((Time.new("2024-01-02") rescue $!))  # prints: #<ArgumentError: no time information>
