--- Running the game's functions on the ticks that the library hands out.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local World = require(here .. "world")
local call = require(here .. "call")
local layout = require(here .. "layout")
local stepped = require(here .. "stepped")
local C = call.C

--- What a simulating function is told besides its entities and the tick's length.
---@class panzer.Tick
---@field id integer? The entity's, in a function for one kind.
---@field time number When the tick begins, in server time. It is the same at every end that runs it.
---@field replay boolean Whether this end has run it before.
---@field rewound boolean False only if the entities are exactly as the previous call for this room left them.
---@field room string The name of its room.
---@field emit fun(tick: panzer.Tick, kind: string, values?: table) Emits a `@server` event, to be heard once.

---@alias panzer.Step fun(entity: table, dt: number, tick: panzer.Tick)
---@alias panzer.WorldStep fun(world: panzer.World, dt: number, tick: panzer.Tick)

---@class panzer.Function
---@field step function
---@field structs table[]
---@field is_together boolean

--- It keeps the tables that it gives each function, so that a tick makes no garbage.
---@class panzer.Simulator
---@field is_running boolean
---@field private schema panzer.Schema
---@field private functions table<integer, panzer.Function> By the index of their first struct.
---@field private tables table<panzer.Function, table|false> An entity or a world for each.
---@field private handle ffi.cdata*
---@field private facts ffi.cdata* What `panzer_internal_tick` has written.
---@field private capacity integer How many numbers that holds.
---@field private tick panzer.Tick
local Simulator = {}
Simulator.__index = Simulator

--- Where each number is among a tick's facts.
local FUNCTION, TIME, DT, REPLAY, REWOUND, COUNT, ENTITIES = 0, 1, 2, 3, 4, 5, 6

---@param handle ffi.cdata*
---@param schema panzer.Schema
---@return panzer.Tick
local function new_tick(handle, schema)
  local tick = { time = 0, replay = false, rewound = true }
  function tick.emit(self, kind, values)
    if self ~= tick then
      call.raise("call it with a colon: tick:emit(kind, values)")
    end
    local struct = layout.fill(schema:_struct(kind), values)
    call.check(C.panzer_tick_emit(handle, kind, struct.buffer, struct.size))
  end
  -- Few functions read the room, so its text is made only on demand.
  local function room(_, key)
    local name = key == "room" and C.panzer_tick_room(handle)
    return name and name ~= nil and ffi.string(name) or nil
  end
  return setmetatable(tick, { __index = room })
end

---@param schema panzer.Schema
---@param functions? table Those of another simulator, to share.
---@return panzer.Simulator
function Simulator.new(schema, functions)
  local self = { schema = schema, functions = functions or {}, tables = setmetatable({}, { __mode = "k" }) }
  self.handle, self.is_running = call.own(C.panzer_tick_new(), C.panzer_tick_free), false
  self.capacity, self.tick = ENTITIES + 3, new_tick(self.handle, schema)
  self.facts = ffi.new("double[?]", self.capacity)
  return setmetatable(self, Simulator)
end

--- Another with the same functions, which can run while this one does.
---@return panzer.Simulator
function Simulator:twin()
  return Simulator.new(self.schema, self.functions)
end

---@param structs table[]
---@param step function
---@param is_together boolean
function Simulator:add(structs, step, is_together)
  self.functions[structs[1].index] = { structs = structs, step = step, is_together = is_together }
end

--- Fetches the facts of the tick that is out, and returns its entities' bytes.
---@private
---@return ffi.cdata*
function Simulator:fetch()
  local states = C.panzer_internal_tick(self.handle, self.facts, self.capacity)
  local needed = ENTITIES + 3 * self.facts[COUNT]
  if needed > self.capacity then
    self.facts, self.capacity = ffi.new("double[?]", 2 * needed), 2 * needed
    return self:fetch()
  end
  return states
end

--- Runs the tick that is out.
---@private
---@param cache panzer.EntityCache
function Simulator:run_one(cache)
  local states, facts, tick = self:fetch(), self.facts, self.tick
  local found = self.functions[facts[FUNCTION]]
  local struct, kept = found.structs[1], self.tables[found]
  -- Until the tick has gone well, the tables may be in any state.
  self.tables[found] = false
  tick.time, tick.replay, tick.rewound = facts[TIME], facts[REPLAY] ~= 0, facts[REWOUND] ~= 0
  cache:enter_tick(tick.time, found)
  if found.is_together then
    kept, tick.id = kept or World._new(found.structs), nil
    kept:_load(facts + ENTITIES, facts[COUNT], states)
    found.step(kept, facts[DT], tick)
    kept:_store(states)
  else
    kept, tick.id = kept or stepped.new(struct), facts[ENTITIES]
    stepped.load(struct, kept, states)
    found.step(kept, facts[DT], tick)
    stepped.store(struct, kept, states)
  end
  self.tables[found] = kept
end

--- Runs every tick that an endpoint has. One that raises an error leaves its entities as they were.
---@param endpoint panzer.Endpoint
---@return boolean passed
---@return any first_error
function Simulator:run(endpoint)
  local cache, all_passed, first_error = endpoint._cache, true, nil
  cache:begin_ticks()
  self.is_running = true
  while endpoint._handle and endpoint._api.poll_tick(endpoint._handle, self.handle) do
    local passed, problem = xpcall(self.run_one, endpoint._handlers.annotate, self, cache)
    if not passed then
      C.panzer_internal_tick_fail(self.handle)
      all_passed, first_error = false, all_passed and problem or first_error
    end
    cache:leave_tick()
  end
  self.is_running = false
  cache:end_ticks()
  return all_passed, first_error
end

return Simulator
