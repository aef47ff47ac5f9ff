require "ostruct"

person = OpenStruct.new(name: "Ada", address: OpenStruct.new(city: "London"))
person.born = 1815
p person, person.dig(:address, :city), person.respond_to?(:born), person.missing, person == person.dup
person.delete_field(:address)
p person.to_h, Marshal.load(Marshal.dump(person))
