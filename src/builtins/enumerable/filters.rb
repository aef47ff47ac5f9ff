# Filtering in place. `specialize!` copies these methods into Array, Hash and Set, and nothing loads this file itself.
#
# A class's `__keep(wanted)` keeps the elements for which the truth of the block is `wanted`, and answers whether any went.
module Filters
  def select!(&block)
    return Enumerator.__over(self, :select!, :size) unless block_given?

    self if __keep(true, &block)
  end
  alias filter! select!

  def keep_if(&block)
    return Enumerator.__over(self, :keep_if, :size) unless block_given?

    __keep(true, &block)
    self
  end

  def reject!(&block)
    return Enumerator.__over(self, :reject!, :size) unless block_given?

    self if __keep(false, &block)
  end

  def delete_if(&block)
    return Enumerator.__over(self, :delete_if, :size) unless block_given?

    __keep(false, &block)
    self
  end
end
