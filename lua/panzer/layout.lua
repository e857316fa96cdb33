--- A struct as a tree of nodes over one buffer, and Lua tables in and out of that buffer.
--- The library gives the layout, so LuaJIT never parses the header and two schemas never clash.
---
--- A node is a leaf (it has a `type`), or has `children` by name or by index, and their `keys`.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local new_leaf = require(here .. "leaf")

local layout = {}

local function branch(path)
  return { path = path, children = {}, keys = {} }
end

--- Puts a leaf into the tree, at a path in C's spelling, such as `wheels[0].spin`.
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

--- The tree of a struct, from the library's line for each of its leaves.
function layout.new(name, size, lines)
  local struct = branch(name)
  struct.name, struct.size = name, size
  struct.buffer, struct.defaults = ffi.new("uint8_t[?]", size), ffi.new("uint8_t[?]", size)
  for _, line in ipairs(lines) do
    local path, type_name, offset, bytes, shift, width = line:match("^(%S+) (%S+) (%d+) (%d+) (%d+) (%d+)$")
    plant(struct, path, function(lua_path)
      local at = struct.buffer + tonumber(offset)
      return new_leaf(lua_path, type_name, at, tonumber(bytes), tonumber(shift), tonumber(width))
    end)
  end
  return struct
end

--- What the buffer holds at a node, as a new plain value.
function layout.read(node)
  if node.type then
    return node.type.read(node)
  end
  local values = {}
  for _, key in ipairs(node.keys) do
    values[key] = layout.read(node.children[key])
  end
  return values
end

function layout.no_such_field(node, key)
  if node.is_array then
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
  for key, item in next, meta and meta.live_values or value do
    local child = node.children[key]
    local problem = not child and layout.no_such_field(node, key) or layout.write(child, item)
    first = first or problem
  end
  return first
end

--- Fills a struct's buffer from a table, with defaults for what it omits.
function layout.fill(struct, values)
  ffi.copy(struct.buffer, struct.defaults, struct.size)
  local problem = values ~= nil and layout.write(struct, values)
  if problem then
    call.raise("%s", problem)
  end
  return struct
end

return layout
