# Keeps an order book's prices in an AVL tree with rank queries.
class Tree
  include Enumerable

  Node = Struct.new(:key, :left, :right, :height, :count)

  def initialize = @root = nil
  def insert(key) = @root = add(@root, key)
  def delete(key) = @root = remove(@root, key)

  def rank(key)
    node = @root
    below = 0
    while node
      if key <= node.key
        node = node.left
      else
        below += weight(node.left) + 1
        node = node.right
      end
    end
    below
  end

  def each(node = @root, &block)
    return unless node

    each(node.left, &block)
    yield node.key
    each(node.right, &block)
  end

  private

  def height(node) = node&.height || 0
  def weight(node) = node ? node.count : 0

  def refresh(node)
    node.height = [height(node.left), height(node.right)].max + 1
    node.count = weight(node.left) + weight(node.right) + 1
    node
  end

  def rotate(node, from, to)
    pivot = node[from]
    node[from] = pivot[to]
    pivot[to] = refresh(node)
    refresh(pivot)
  end

  def balance(node)
    case height(node.left) - height(node.right)
    when 2
      node.left = rotate(node.left, :right, :left) if height(node.left.left) < height(node.left.right)
      rotate(node, :left, :right)
    when -2
      node.right = rotate(node.right, :left, :right) if height(node.right.right) < height(node.right.left)
      rotate(node, :right, :left)
    else refresh(node)
    end
  end

  def add(node, key)
    return Node.new(key, nil, nil, 1, 1) if node.nil?

    case key <=> node.key
    when -1 then node.left = add(node.left, key)
    when 1 then node.right = add(node.right, key)
    end
    balance(node)
  end

  def remove(node, key)
    return unless node

    if key < node.key then node.left = remove(node.left, key)
    elsif key > node.key then node.right = remove(node.right, key)
    elsif node.left && node.right
      successor = node.right
      successor = successor.left while successor.left
      node.key = successor.key
      node.right = remove(node.right, successor.key)
    else return node.left || node.right
    end
    balance(node)
  end
end

rng = Random.new(8)
tree = Tree.new
check = 0
(1_900_000 * Float(ARGV[0] || 1)).ceil.times do
  price = rng.rand(20_000)
  case rng.rand(3)
  when 0 then tree.insert(price)
  when 1 then tree.delete(price)
  else check = (check * 7 + tree.rank(price)) % 1_000_003
  end
end
p check, tree.count, tree.each_cons(2).all? { |a, b| a < b }
