-- The work that the Lua interpreter is profiled on: sorting, words and trees.
local function sort(count)
  local list, seed = {}, 1
  for i = 1, count do
    seed = seed * 16807 % 2147483647
    list[i] = seed
  end
  table.sort(list, function(a, b) return a > b end)
  return list[1]
end

local function words(count)
  local parts, seen, distinct = {}, {}, 0
  for i = 1, count do parts[#parts + 1] = "w" .. i * i % 997 end
  for word in table.concat(parts, " "):gmatch("%w+") do seen[word] = (seen[word] or 0) + 1 end
  for _ in pairs(seen) do distinct = distinct + 1 end
  return distinct
end

local function tree(depth)
  if depth == 0 then return {} end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end

local function size(node)
  return node.left and 1 + size(node.left) + size(node.right) or 1
end

local function primes(limit)
  local crossed, count = {}, 0
  for i = 2, limit do
    if not crossed[i] then
      count = count + 1
      for j = i * i, limit, i do crossed[j] = true end
    end
  end
  return count
end

local sum = 0
for _ = 1, 15 do sum = sum + sort(20000) + words(20000) + size(tree(15)) + primes(200000) end
print(sum)
