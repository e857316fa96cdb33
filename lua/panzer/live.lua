--- Live entities: tables that follow the library, and notice the game's writes.
---
--- A struct is an empty table in front of its values, so that every write is seen and checked.
--- An array is a real table, so that `#`, `ipairs` and `unpack` work, and is compared instead.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local List = require(here .. "list")
local call = require(here .. "call")
local describe = require(here .. "describe")
local layout = require(here .. "layout")

--- An entity whose fields are those of its struct. It is brought up to date by each `update`.
---@alias panzer.Entity table<string, any>

--- What is behind a live entity.
---@class panzer.LiveState
---@field struct table Its layout.
---@field id integer
---@field cache panzer.EntityCache
---@field entity panzer.Entity
---@field root table
---@field lists table<table, panzer.List> By their node.
---@field shown ffi.cdata* Its bytes, before the game's writes.
---@field written boolean
---@field has_exposed_array boolean? Whether the game has had one of its arrays, and so could write it unseen.
---@field is_touched boolean? Whether it is on its cache's list of those to commit.
---@field was_mine boolean? Whether this end has ever been able to write it.
---@field is_there boolean? Whether the library had it, as of its cache's `version`.
---@field version integer?

local live = {}

--- The length of the lists that a leaf counts, which the game may have changed since it was loaded.
local function length(state, leaf)
  local shortest = math.huge
  for _, array in ipairs(leaf.counts) do
    shortest = math.min(shortest, #state.lists[array].view)
  end
  return shortest
end

--- Likewise, for a game that reads the leaf.
local function read_length(state, leaf)
  local count = length(state, leaf)
  for _, array in ipairs(leaf.counts) do
    state.lists[array].length_as_read = count
  end
  return count
end

--- How a struct's fields are read. If it may hold an array, it notes when the game takes a part.
local function reader(cell, state)
  if not state.struct.has_arrays then
    return cell.values
  end
  return function(_, key)
    if cell.cells[key] then
      state.cache:note_array_read(state)
    end
    local child = cell.node.children[key]
    return child and child.counts and read_length(state, child) or cell.values[key]
  end
end

--- What a node of a live entity holds. The views are kept apart, since an array can be overwritten.
local function new_cell(node, state)
  local function show(view)
    return describe(node, view)
  end
  if node.length then
    state.lists[node] = List.new(node, show)
    return state.lists[node]
  end
  local cell = { node = node, values = {}, cells = {} }
  local function known(key)
    return node.children[key] and key or call.raise("%s", layout.no_such_field(node, key))
  end
  local meta = { __tostring = show }
  if node.is_array then
    meta.__newindex = function(values, key, value) rawset(values, known(key), value) end
    cell.view = setmetatable(cell.values, meta)
  else
    meta.live_values = setmetatable(cell.values, { __index = function(_, key) known(key) end })
    meta.current = function()
      for key, child in pairs(node.children) do
        cell.values[key] = child.counts and length(state, child) or rawget(cell.values, key)
      end
      return cell.values
    end
    meta.__index = reader(cell, state)
    meta.__newindex = function(_, key, value) live.assign(state, cell, known(key), value) end
    cell.view = setmetatable({}, meta)
  end
  for key, child in pairs(node.children) do
    cell.cells[key] = not child.type and new_cell(child, state) or nil
  end
  return cell
end

--- Brings one of a cell's values up to date with the buffer.
local function load(cell, key)
  local inner, values = cell.cells[key], cell.values
  if inner and inner.node.length then
    inner:load()
    rawset(values, key, inner.view)
  elseif inner then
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

---@param struct table
---@param id integer
---@param cache panzer.EntityCache
---@return panzer.LiveState
function live.new(struct, id, cache)
  local state = { struct = struct, id = id, cache = cache, written = false, lists = {} }
  state.shown = ffi.new("uint8_t[?]", struct.size)
  state.root = new_cell(struct, state)
  state.entity = state.root.view
  local meta = getmetatable(state.entity)
  meta.live_id = id
  meta.__tostring = function() return ("%s %.0f %s"):format(struct.name, id, describe(struct, state.entity)) end
  return state
end

local function drop_strays(cell)
  if cell.node.length then
    return cell:empty()
  end
  for key in pairs(cell.values) do
    if not cell.node.children[key] then
      cell.values[key] = nil
    end
  end
  for _, inner in pairs(cell.cells) do
    drop_strays(inner)
  end
end

--- Removes what `table.insert` and the like have put beyond the ends of its arrays.
---@param state panzer.LiveState
function live.mend(state)
  drop_strays(state.root)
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
  if not state.cache:keeps_write(state) then
    return
  end
  if type(value) == "number" and value - value ~= 0 then
    call.raise("`%s` must be finite, not %s", node.path, value)
  end
  if node.counts then
    value = state.lists[node.counts[1]]:meant_length(value)
  elseif not node.type then
    ffi.copy(struct.buffer, struct.defaults, struct.size)
  end
  local problem = layout.put(struct, node, value)
  if node.counts and not problem and (value < 0 or value > #node.counts[1].keys) then
    problem = ("`%s` is %s, but its list holds 0 to %d"):format(node.path, value, #node.counts[1].keys)
  end
  if problem then
    call.raise("%s", problem)
  end
  if node.length and value ~= state.lists[node].view then
    state.lists[node]:detach()
  end
  local old = rawget(cell.values, key)
  load(cell, key)
  for index = 1, node.counts and #node.counts or 0 do
    state.lists[node.counts[index]]:resize(value)
  end
  state.written = true
  state.cache:touch(state)
  -- A press counts even if the game takes it back before the next update.
  if node.is_press and cell.values[key] ~= old then
    state.cache:commit_press(state)
  end
end

--- Whether a value is other than what the buffer holds at a node.
local function differs(node, value)
  if node.type then
    return value ~= node.type.read(node, value)
  elseif type(value) ~= "table" then
    return true
  end
  local meta, count = getmetatable(value), layout.count(node)
  local values = meta and meta.live_values or value
  if node.is_array and #values ~= count then
    return true
  end
  for index = 1, count do
    local key = node.keys[index]
    if differs(node.children[key], rawget(values, key)) then
      return true
    end
  end
  return false
end

--- Whether the game has written one of an entity's arrays since it was last shown.
---@param state panzer.LiveState
---@return boolean
function live.has_array_writes(state)
  ffi.copy(state.struct.buffer, state.shown, state.struct.size)
  return differs(state.struct, state.entity)
end

--- Puts an entity into its struct's buffer. Returns whether the game has written it, and any problem.
function live.store(state)
  local struct, shown = state.struct, state.shown
  if not (state.written or state.has_exposed_array and live.has_array_writes(state)) then
    return false
  end
  ffi.copy(struct.buffer, shown, struct.size)
  return true, layout.put(struct, struct, state.entity, shown)
end

--- The fields that hold the arrays which the game has written, with their values.
---@param state panzer.LiveState
---@return table<string, table>
function live.written_arrays(state)
  local written = {}
  ffi.copy(state.struct.buffer, state.shown, state.struct.size)
  for key, cell in pairs(state.root.cells) do
    written[key] = differs(cell.node, cell.view) and cell.view or nil
  end
  return written
end

local STEPPED = "a simulating function's table: use `tick.id`"

--- The id of an entity that is given as itself or as its id. A number that cannot be one, such as a
--- player might send, gives 0, which names nothing.
function live.id(entity)
  local meta = type(entity) == "table" and getmetatable(entity)
  return meta and meta.live_id or call.id(entity, 2 ^ 53)
    or call.raise("expected an entity or its id, not %s", meta and meta.is_stepped and STEPPED or type(entity))
end

function live.copy(value)
  if type(value) ~= "table" then
    return value
  end
  local meta, copy = getmetatable(value), {}
  for key, item in next, meta and meta.current and meta.current() or value do
    copy[key] = live.copy(item)
  end
  return copy
end

return live
