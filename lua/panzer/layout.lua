--- A struct as a tree of nodes over one buffer, and Lua tables in and out of that buffer.
--- The library gives the layout, so LuaJIT never parses the header and two schemas never clash.
---
--- A node is a leaf (it has a `type`), or has `children` by name or by index, and their `keys`.
--- An array that is a list has its `length`, a leaf which `counts` it and any others like it.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local new_leaf = require(here .. "leaf")

local layout = {}

local function branch(path)
  return { path = path, children = {}, keys = {} }
end

--- The node at a path in C's spelling, such as `wheels[0].spin`. A leaf is made if need be.
local function plant(struct, path, make_leaf)
  local node = struct
  for mark, name, after in ("." .. path):gmatch("([.[])([^.[%]]+)%]?()") do
    local key = mark == "[" and tonumber(name) + 1 or name
    node.is_array = mark == "["
    struct.has_arrays = struct.has_arrays or node.is_array
    if not node.children[key] then
      local child_path = (node.is_array and "%s[%d]" or "%s.%s"):format(node.path, key)
      node.children[key] = after > #path + 1 and make_leaf(child_path) or branch(child_path)
      node.keys[#node.keys + 1] = key
    end
    node = node.children[key]
  end
  return node
end

local function add_list(struct, paths)
  local length, array = plant(struct, paths.length), plant(struct, paths.array)
  if not length.counts then
    length.counts, struct.lengths[#struct.lengths + 1] = {}, length
  end
  length.counts[#length.counts + 1], array.length = array, length
  local first, last = array, array
  while not first.type do
    first = first.children[first.keys[1]]
  end
  while not last.type do
    last = last.children[last.keys[#last.keys]]
  end
  local size = last.offset + last.size - first.offset
  local at, defaults = struct.buffer + first.offset, struct.defaults + first.offset
  array.clear = function(from) ffi.copy(at, from and from + first.offset or defaults, size) end
end

--- The tree of a struct, from the library's line for each of its leaves, and the paths of its lists.
function layout.new(name, size, lines, lists)
  local struct = branch(name)
  struct.name, struct.size, struct.lengths = name, size, {}
  struct.buffer, struct.defaults = ffi.new("uint8_t[?]", size), ffi.new("uint8_t[?]", size)
  for _, line in ipairs(lines) do
    local path, type_name, offset, bytes, shift, width = line:match("^(%S+) (%S+) (%d+) (%d+) (%d+) (%d+) ")
    local leaf = plant(struct, path, function(lua_path)
      local at = struct.buffer + tonumber(offset)
      return new_leaf(lua_path, type_name, at, tonumber(bytes), tonumber(shift), tonumber(width))
    end)
    leaf.offset, leaf.is_press = tonumber(offset), line:find(" press$") ~= nil
  end
  for _, paths in ipairs(lists) do
    add_list(struct, paths)
  end
  return struct
end

--- How many of a node's children count, by what the buffer holds.
function layout.count(node)
  local length = node.length
  return length and math.max(0, math.min(tonumber(length.type.read(length)) or 0, #node.keys)) or #node.keys
end

--- What the buffer holds at a node, as a new plain value.
function layout.read(node)
  if node.type then
    return node.type.read(node)
  end
  local values = {}
  for index = 1, layout.count(node) do
    local key = node.keys[index]
    values[key] = layout.read(node.children[key])
  end
  return values
end

function layout.no_such_field(node, key)
  if node.length and type(key) == "number" and key > #node.keys then
    return ("`%s` holds at most %d"):format(node.path, #node.keys)
  elseif node.length then
    return ("`%s` is a list with no gaps, so it cannot have index %s"):format(node.path, key)
  elseif node.is_array then
    return ("`%s` has the indices 1 to %d, not %s"):format(node.path, #node.keys, key)
  end
  return ("`%s` has no field `%s`%s"):format(node.path, key, call.hint(key, node.children))
end

--- Writes a value into the buffer at a node, leaving alone what it omits or gets wrong. Returns a
--- problem or nil.
function layout.write(node, value)
  if node.type then
    return node.type.write(node, value)
  elseif type(value) ~= "table" then
    return ("`%s` holds a table, not %s"):format(node.path, type(value))
  end
  local meta, first = getmetatable(value), nil
  local items = meta and meta.live_values or value
  if node.length then
    node.clear()
    node.given = 0
    while node.given < #node.keys and rawget(items, node.given + 1) ~= nil do
      node.given = node.given + 1
    end
  end
  for key, item in next, items do
    local child = node.children[key]
    child = child and (not node.length or key <= node.given) and child
    local problem = not child and layout.no_such_field(node, key) or layout.write(child, item)
    first = first or problem
  end
  node.has_failed = first ~= nil
  return first
end

--- Gives the lists that a leaf counts their length, if they were written. If that went wrong, they
--- become as in the bytes `before`. Returns a problem that `write` has not.
local function settle(length, before)
  local given, problem, has_failed = nil, nil, false
  for _, array in ipairs(length.counts) do
    if given and array.given and array.given ~= given then
      problem = ("the lists that `%s` counts must be equally long"):format(length.path)
    end
    given, has_failed = given or array.given, has_failed or array.given and array.has_failed
    array.given = nil
  end
  problem = problem or given and length.type.write(length, given)
  if before and (problem or has_failed) then
    for _, array in ipairs(length.counts) do
      array.clear(before)
    end
    length.type.write(length, length.was)
  end
  return problem
end

--- Like `write`, and then settles each list. The buffer may hold the bytes `before`.
function layout.put(struct, node, value, before)
  local lengths = struct.lengths
  for index = 1, #lengths do
    lengths[index].was = lengths[index].type.read(lengths[index])
  end
  local problem = layout.write(node, value)
  for index = 1, #lengths do
    local unsettled = settle(lengths[index], before)
    problem = problem or unsettled
  end
  return problem
end

--- Fills a struct's buffer from a table, with defaults for what it omits.
function layout.fill(struct, values)
  ffi.copy(struct.buffer, struct.defaults, struct.size)
  local problem = values ~= nil and layout.put(struct, struct, values)
  if problem then
    call.raise("%s", problem)
  end
  return struct
end

return layout
