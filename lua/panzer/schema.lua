--- Schemas, and tables to and from a struct's exact C bytes.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")
local C = call.C

--- A game's structs, read from a C header.
---@class panzer.Schema
---@field constants table<string, number> The header's enum constants and `#define`d numbers.
---@field _handle ffi.cdata*
---@field _structs table<string, table>
local Schema = {}
Schema.__index = Schema

---@nodoc
function Schema.new(handle)
  local self = { constants = {}, _structs = {}, _handle = call.own(handle, C.panzer_schema_free) }
  local description = call.read_text(function(text, capacity)
    return C.panzer_internal_layout(handle, text, capacity)
  end) or call.fail()
  local leaves, lists
  local count = 0
  for word, rest in description:gmatch("(%a+) ([^\n]+)") do
    local name, second, third = rest:match("^(%S+) (%S+) ?(%S*)")
    if word == "constant" then
      self.constants[name] = tonumber(second)
    elseif word == "struct" then
      leaves, lists, count = {}, {}, count + 1
      self._structs[name] = { index = count - 1, role = second, size = tonumber(third), leaves = leaves, lists = lists }
    elseif word == "list" then
      lists[#lists + 1] = { length = name, array = second }
    else
      leaves[#leaves + 1] = rest
    end
  end
  return setmetatable(self, Schema)
end

--- The layout of a struct, which is worked out when it is first needed.
---@nodoc
function Schema:_struct(kind)
  local entry = self._structs[call.expect(kind, "string", "a struct's name")]
  if not entry then
    -- The library knows whether it is misspelt, or is in the header and cannot be used.
    C.panzer_schema_defaults(self._handle, kind, ffi.new("char[1]"), 0)
    call.fail()
  elseif not entry.tree then
    entry.tree = layout.new(kind, entry.size, entry.leaves, entry.lists)
    entry.tree.index = entry.index
    call.check(C.panzer_schema_defaults(self._handle, kind, entry.tree.defaults, entry.size))
  end
  return entry.tree
end

--- The exact C bytes of a struct. A field that is left out has its `@default`, or else 0.
---@param kind string
---@param values? table
---@return string
function Schema:encode(kind, values)
  local struct = layout.fill(self:_struct(kind), values)
  return ffi.string(struct.buffer, struct.size)
end

--- A plain table from the C bytes of a struct. Bytes beyond its size are ignored.
---@param kind string
---@param bytes string
---@return table
function Schema:decode(kind, bytes)
  local struct = self:_struct(kind)
  if #call.expect(bytes, "string", "the bytes") < struct.size then
    call.raise("`%s` takes %d bytes, but only %d were given", kind, struct.size, #bytes)
  end
  ffi.copy(struct.buffer, bytes, struct.size)
  return layout.read(struct)
end

--- A struct's `sizeof`.
---@param kind string
---@return integer
function Schema:size(kind)
  return self:_struct(kind).size
end

return Schema
