-- Work that the Lua interpreter was not profiled on: a search, objects and edit distances.
local function queens(n, row, columns, rising, falling)
  if row > n then return 1 end
  local count = 0
  for column = 1, n do
    local up, down = row + column, row - column + n
    if not (columns[column] or rising[up] or falling[down]) then
      columns[column], rising[up], falling[down] = true, true, true
      count = count + queens(n, row + 1, columns, rising, falling)
      columns[column], rising[up], falling[down] = false, false, false
    end
  end
  return count
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector:plus(other) return Vector.new(self.x + other.x, self.y + other.y) end

local function walk(steps)
  local at, step = Vector.new(0, 0), Vector.new(1, 2)
  for _ = 1, steps do at = at:plus(step) end
  return at.y
end

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

local sum = 0
for _ = 1, 6 do
  sum = sum + queens(9, 1, {}, {}, {}) + walk(150000) + distance(("kitten"):rep(80), ("sitting"):rep(70))
end
print(sum)
