--- Running the game's functions on the ticks that the library hands out.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")
local C = call.C

--- What a simulating function is told besides its entity and the tick's length.
---@class panzer.Tick
---@field id integer The entity's.
---@field time number When the tick begins, in server time. It is the same at every end that runs it.
---@field replay boolean Whether this end has run it before. Play a sound only if not.

---@alias panzer.Step fun(entity: table, dt: number, tick: panzer.Tick)

--- It keeps one table for each kind, so that a tick makes no garbage.
---@class panzer.Simulator
---@field is_running boolean
---@field private steps table<integer, { struct: table, step: panzer.Step }> By the index of their struct.
---@field private tables table<integer, { values: table, before: ffi.cdata* }>
---@field private handle ffi.cdata*
---@field private tick panzer.Tick
local Simulator = {}
Simulator.__index = Simulator

local facts = ffi.new("double[4]")

--- A plain table for a node, which refuses a field that the node does not have.
local function new_values(node)
  local values = {}
  for key, child in pairs(node.children) do
    values[key] = not child.type and new_values(child)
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
      rawset(values, key, rawget(values, key) or new_values(child))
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

---@param steps? table Those of another simulator, to share.
---@return panzer.Simulator
function Simulator.new(steps)
  local handle, tick = call.own(C.panzer_tick_new(), C.panzer_tick_free), { id = 0, time = 0, replay = false }
  return setmetatable({ steps = steps or {}, tables = {}, handle = handle, tick = tick, is_running = false }, Simulator)
end

--- Another with the same functions, which can run while this one does.
---@return panzer.Simulator
function Simulator:twin()
  return Simulator.new(self.steps)
end

---@param struct table
---@param step panzer.Step
function Simulator:add(struct, step)
  self.steps[struct.index] = { struct = struct, step = step }
end

--- Runs the tick that is out.
---@private
function Simulator:run_one()
  C.panzer_internal_tick(self.handle, facts)
  local struct, step, tick = self.steps[facts[0]].struct, self.steps[facts[0]].step, self.tick
  local kept = self.tables[struct.index] or { values = new_values(struct), before = ffi.new("uint8_t[?]", struct.size) }
  -- Until the tick has gone well, the table may be in any state.
  self.tables[struct.index] = nil
  tick.id, tick.time, tick.replay = facts[1], facts[2], C.panzer_tick_is_replay(self.handle)
  call.check(C.panzer_tick_get(self.handle, struct.name, kept.before, struct.size))
  ffi.copy(struct.buffer, kept.before, struct.size)
  load(struct, kept.values)
  step(kept.values, facts[3], tick)
  ffi.copy(struct.buffer, kept.before, struct.size)
  local problem = store(struct, kept.values)
  if problem then
    call.raise("the function for `%s` went wrong: %s", struct.name, problem)
  end
  call.check(C.panzer_tick_set(self.handle, struct.name, struct.buffer, struct.size))
  self.tables[struct.index] = kept
end

--- Runs every tick that an endpoint has. One that raises an error leaves its entity as it was.
---@param endpoint panzer.Endpoint
---@return boolean passed
---@return any first_error
function Simulator:run(endpoint)
  local all_passed, first_error = true, nil
  self.is_running = true
  while endpoint._handle and endpoint._api.poll_tick(endpoint._handle, self.handle) do
    local passed, problem = xpcall(self.run_one, endpoint._handlers.annotate, self)
    if all_passed and not passed then
      all_passed, first_error = false, problem
    end
  end
  self.is_running = false
  return all_passed, first_error
end

return Simulator
