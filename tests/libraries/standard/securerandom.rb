require "securerandom"

p SecureRandom.uuid.match?(/\A\h{8}-\h{4}-4\h{3}-[89ab]\h{3}-\h{12}\z/), SecureRandom.hex(5).size, SecureRandom.base64(6).size
p SecureRandom.alphanumeric(12).match?(/\A[[:alnum:]]{12}\z/), SecureRandom.random_bytes(4).encoding
p Array.new(500) { SecureRandom.random_number(4) }.uniq.sort, SecureRandom.hex == SecureRandom.hex
