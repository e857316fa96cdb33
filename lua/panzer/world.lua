--- The entities that one function steps together.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")
local live = require(here .. "live")
local stepped = require(here .. "stepped")

--- One entity in a tick.
---@class panzer.Body
---@field id integer
---@field struct table
---@field values table
---@field offset integer Where its bytes are in the tick's.

--- The entities of the simulated kinds, as they are when a tick begins. The function changes them.
---@class panzer.World
---@field private structs table<integer, table> By their index.
---@field private bodies panzer.Body[] In order of id.
---@field private by_id table<integer, panzer.Body>
---@field private successors table<string|true, table<integer, panzer.Body>> For each kind, the body after each id.
local World = {}
World.__index = World

---@nodoc
---@param structs table[]
---@return panzer.World
function World._new(structs)
  local self = setmetatable({ structs = {}, bodies = {}, by_id = {} }, World)
  for _, struct in ipairs(structs) do
    self.structs[struct.index] = struct
  end
  self:_index()
  return self
end

--- Makes the lookups for the present bodies.
---@private
function World:_index()
  local last = {}
  self.by_id, self.successors = {}, { [true] = {} }
  for _, struct in pairs(self.structs) do
    self.successors[struct.name] = {}
  end
  for _, body in ipairs(self.bodies) do
    self.by_id[body.id] = body
    for _, kind in ipairs { true, body.struct.name } do
      self.successors[kind][last[kind] or 0], last[kind] = body, body.id
    end
  end
end

--- Takes a tick's entities. `facts` has the id, the struct's index and the offset of each.
---@nodoc
---@param facts ffi.cdata*
---@param count integer
---@param states ffi.cdata*
function World:_load(facts, count, states)
  local bodies, has_changed = self.bodies, count ~= #self.bodies
  for index = 1, count do
    local id, body = facts[3 * index - 3], bodies[index]
    local struct = self.structs[facts[3 * index - 2]]
    if not (body and body.id == id and body.struct == struct) then
      body, has_changed = self.by_id[id], true
      if not (body and body.struct == struct) then
        body = { id = id, struct = struct, values = stepped.new(struct), offset = 0 }
        getmetatable(body.values).live_id = id
      end
      bodies[index] = body
    end
    body.offset = facts[3 * index - 1]
    stepped.load(struct, body.values, states + body.offset)
  end
  if has_changed then
    for index = #bodies, count + 1, -1 do
      bodies[index] = nil
    end
    self:_index()
  end
end

---@nodoc
---@param states ffi.cdata*
function World:_store(states)
  for index = 1, #self.bodies do
    local body = self.bodies[index]
    stepped.store(body.struct, body.values, states + body.offset)
  end
end

local function next_body(successors, id)
  local body = successors[id]
  if body then
    return body.id, body.values
  end
end

--- Iterates over ids and entities, in order of id.
---@param kind? string Only those of this struct.
---@return fun(successors: table, id: integer): integer?, table
---@return table
---@return integer
function World:entities(kind)
  local successors = self.successors[kind == nil or call.text(kind, "the kind")]
  if not successors then
    call.raise("`%s` is not among the kinds that this function steps: read it from the client or server", kind)
  end
  return next_body, successors, 0
end

--- The entity with this id, if it is among these.
---@param id integer
---@return table?
function World:get(id)
  local body = self.by_id[live.id(id)]
  return body and body.values
end

return World
