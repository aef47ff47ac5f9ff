# The `pp` of a Ruby before 3.4 writes `{:a=>1}`. This gives it the form that Hash#inspect has, and teaches it the
# core Set and Data.

if defined?(PP::PPMethods) && PP.singleline_pp({ a: 1 }, +"").include?("=>")
  PP::PPMethods.remove_method(:pp_hash)
  PP::PPMethods.define_method(:pp_hash) do |hash|
    group(1, "{", "}") do
      seplist(hash, nil, :each_pair) do |key, value|
        group do
          pp key unless Symbol === key
          text(Symbol === key ? { key => 0 }.inspect[1...-3] : " =>")
          group(1) do
            breakable
            pp value
          end
        end
      end
    end
  end

  Set.define_method(:pretty_print) do |printer|
    printer.group(1, "#{self.class.name}[", "]") { printer.seplist(self) { |item| printer.pp item } }
  end

  unless Data.method_defined?(:pretty_print, false)
    Data.define_method(:pretty_print) do |printer|
      printer.group(1, ["#<data", *self.class.name].join(" "), ">") do
        printer.seplist(to_h, -> { printer.text "," }) do |name, value|
          printer.breakable
          printer.text "#{name}="
          printer.group(1) do
            printer.breakable ""
            printer.pp value
          end
        end
      end
    end
  end
end
