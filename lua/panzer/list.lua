--- The lists of live entities. Each is a real table of plain values, so that an element which is
--- removed, or put into another list, keeps what it holds.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")
local layout = require(here .. "layout")

---@class panzer.List
---@field node table
---@field view table What the game holds.
---@field length_as_read integer? When the game last read that from the length field.
---@field is_appended_as_in_c boolean? Whether the game has since written the element after that.
---@field private made table<table, integer> The tables that it made, each with the last load that used it.
---@field private loads integer
local List = {}
List.__index = List

--- Refuses a key that a node cannot have, at the game's line.
local function guard(node)
  if not node.guard then
    local function known(_, key)
      return not node.children[key] and call.raise("%s", layout.no_such_field(node, key)) or nil
    end
    local function add(values, key, value)
      if value ~= nil and (known(values, key) or node.length and key > #values + 1) then
        call.raise("%s", layout.no_such_field(node, key))
      end
      rawset(values, key, value)
    end
    node.guard = { __index = not node.is_array and known or nil, __newindex = add }
  end
  return node.guard
end

---@param node table
---@param describe fun(list: table): string
---@return panzer.List
function List.new(node, describe)
  local self = setmetatable({ node = node, made = setmetatable({}, { __mode = "k" }), loads = 0 }, List)
  local function add(view, key, value)
    guard(node).__newindex(view, key, value)
    self.is_appended_as_in_c = value ~= nil and key - 1 == self.length_as_read
  end
  self.view = setmetatable({}, { __newindex = add, __tostring = describe })
  return self
end

--- What the buffer holds at a node. It reuses the `old` table, unless that is the game's own or is in use.
---@private
function List:read(node, old)
  if node.type then
    return node.type.read(node, old)
  end
  local values = (self.made[old or false] or self.loads) < self.loads and old or setmetatable({}, guard(node))
  self.made[values] = self.loads
  for index = 1, #node.keys do
    local key = node.keys[index]
    rawset(values, key, self:read(node.children[key], rawget(values, key)))
  end
  return values
end

--- Shows what the buffer holds.
function List:load()
  local node, view, count = self.node, self.view, layout.count(self.node)
  self.loads, self.length_as_read, self.is_appended_as_in_c = self.loads + 1, nil, false
  for index = 1, count do
    rawset(view, index, self:read(node.children[index], rawget(view, index)))
  end
  for index = #view, count + 1, -1 do
    view[index] = nil
  end
end

--- Leaves its present table to the game, which is putting another in its place.
function List:detach()
  self.view = setmetatable({}, getmetatable(self.view))
end

--- Forgets all that the game has put in it, ahead of a `load`.
function List:empty()
  for key in pairs(self.view) do
    self.view[key] = nil
  end
end

--- The length that the game means by writing this one. After `list[n + 1] = x` the length has grown already, so
--- `n = n + 1` adds nothing.
---@param written any
---@return any
function List:meant_length(written)
  local is_repeat = self.is_appended_as_in_c and written == #self.view + 1
  self.is_appended_as_in_c = false
  return is_repeat and #self.view or written
end

--- Cuts it short, or makes it up with elements that have their defaults.
---@param count integer
function List:resize(count)
  local node, view = self.node, self.view
  node.clear()
  for index = #view + 1, count do
    rawset(view, index, self:read(node.children[index]))
  end
  for index = #view, count + 1, -1 do
    view[index] = nil
  end
end

return List
