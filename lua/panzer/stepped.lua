--- The plain tables that a simulating function changes, and their way in and out of a struct's bytes.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")

local stepped = {}

--- A plain table for a node, which refuses a field that the node does not have.
---@param node table
---@return table
function stepped.new(node)
  local values = {}
  for key, child in pairs(node.children) do
    values[key] = not child.type and stepped.new(child)
  end
  local function refuse(_, key)
    call.raise("%s", layout.no_such_field(node, key))
  end
  return setmetatable(values, { is_stepped = true, __newindex = refuse, __index = not node.is_array and refuse or nil })
end

local function load(node, values)
  local count = layout.count(node)
  for index = node.length and #values or 0, count + 1, -1 do
    values[index] = nil
  end
  for index = 1, count do
    local key = node.keys[index]
    local child = node.children[key]
    if child.type then
      rawset(values, key, child.type.read(child, rawget(values, key)))
    else
      rawset(values, key, rawget(values, key) or stepped.new(child))
      load(child, values[key])
    end
  end
end

--- Writes into the buffer only what differs from it, since a text may hold more than Lua sees.
local function store(node, values)
  if node.length and #values ~= layout.count(node) then
    return ("it changed the list `%s`, which only the game may"):format(node.path)
  end
  for index = 1, layout.count(node) do
    local key = node.keys[index]
    local child, value, problem = node.children[key], rawget(values, key), nil
    if not child.type then
      problem = type(value) == "table" and store(child, value) or type(value) ~= "table" and layout.write(child, value)
    elseif value ~= child.type.read(child, value) then
      problem = child.type.write(child, value)
    end
    if problem then
      return problem
    end
  end
end

--- Brings a table up to date with a struct's bytes.
---@param struct table
---@param values table
---@param bytes ffi.cdata*
function stepped.load(struct, values, bytes)
  ffi.copy(struct.buffer, bytes, struct.size)
  load(struct, values)
end

--- Writes a table over the bytes that it was loaded from. It raises an error for a value that does not fit.
---@param struct table
---@param values table
---@param bytes ffi.cdata*
function stepped.store(struct, values, bytes)
  ffi.copy(struct.buffer, bytes, struct.size)
  local problem = store(struct, values)
  if problem then
    call.raise("the function for `%s` went wrong: %s", struct.name, problem)
  end
  ffi.copy(bytes, struct.buffer, struct.size)
end

return stepped
