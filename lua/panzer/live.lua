--- Live entities: tables that follow the library, and notice the game's writes.
---
--- A struct is an empty table in front of its values, so that every write is seen and checked.
--- An array is a real table, so that `#`, `ipairs` and `unpack` work, and is compared instead.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")

--- An entity whose fields are those of its struct. It is brought up to date by each `update`.
---@alias panzer.Entity table<string, any>

local live = {}

--- What a node of a live entity holds. The views are kept apart, since an array can be overwritten.
local function new_cell(node, state)
  local cell = { node = node, values = {}, cells = {} }
  local function refuse(_, key)
    call.raise("%s", layout.no_such_field(node, key))
  end
  if node.is_array then
    cell.view = setmetatable(cell.values, { __newindex = refuse })
  else
    cell.view = setmetatable({}, {
      live_values = setmetatable(cell.values, { __index = refuse }),
      __index = cell.values,
      __newindex = function(_, key, value)
        live.assign(state, cell, node.children[key] and key or refuse(nil, key), value)
      end,
    })
  end
  for key, child in pairs(node.children) do
    cell.cells[key] = not child.type and new_cell(child, state) or nil
  end
  return cell
end

--- Brings one of a cell's values up to date with the buffer.
local function load(cell, key)
  local inner, values = cell.cells[key], cell.values
  if inner then
    local keys = inner.node.keys
    for index = 1, #keys do
      load(inner, keys[index])
    end
    rawset(values, key, inner.view)
  else
    local leaf = cell.node.children[key]
    rawset(values, key, leaf.type.read(leaf, rawget(values, key)))
  end
end

--- The state behind a live entity. `may_write(id)` raises an error if it is someone else's.
function live.new(struct, id, may_write)
  local state = { struct = struct, id = id, may_write = may_write, written = false }
  state.shown = ffi.new("uint8_t[?]", struct.size)
  state.root = new_cell(struct, state)
  state.entity = state.root.view
  getmetatable(state.entity).live_id = id
  return state
end

--- Shows what the struct's buffer holds.
function live.show(state)
  local struct = state.struct
  for index = 1, #struct.keys do
    load(state.root, struct.keys[index])
  end
  ffi.copy(state.shown, struct.buffer, struct.size)
  state.written = false
end

function live.assign(state, cell, key, value)
  local node, struct = cell.node.children[key], state.struct
  state.may_write(state.id)
  if type(value) == "number" and value - value ~= 0 then
    call.raise("`%s` must be finite, not %s", node.path, value)
  end
  if not node.type then
    ffi.copy(struct.buffer, struct.defaults, struct.size)
  end
  local problem = layout.write(node, value)
  if problem then
    call.raise("%s", problem)
  end
  load(cell, key)
  state.written = true
end

--- Puts an entity into its struct's buffer. Returns whether the game has written it, and any problem.
function live.store(state)
  local struct, shown = state.struct, state.shown
  local buffer = struct.buffer
  ffi.copy(buffer, shown, struct.size)
  local problem = layout.write(struct, state.entity)
  if problem or state.written then
    return true, problem
  end
  for index = 0, struct.size - 1 do
    if buffer[index] ~= shown[index] then
      return true
    end
  end
  return false
end

--- The id of an entity that is given as itself or as its id.
function live.id(entity)
  local meta = type(entity) == "table" and getmetatable(entity)
  local id = meta and meta.live_id or entity
  if type(id) ~= "number" or id % 1 ~= 0 or id < 0 or id >= 2 ^ 53 then
    call.raise("expected an entity or its id, not %s", type(id) == "number" and id or type(id))
  end
  return id
end

function live.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local meta, copy = getmetatable(value), {}
  for key, item in next, meta and meta.live_values or value do
    copy[key] = live.copy(item)
  end
  return copy
end

return live
