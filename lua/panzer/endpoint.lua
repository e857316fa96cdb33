--- What a client and a server have in common: handlers, live entities and closing.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local Handlers = require(here .. "handlers")
local EntityCache = require(here .. "entity_cache")
local Simulator = require(here .. "simulator")
local call = require(here .. "call")
local layout = require(here .. "layout")
local listing = require(here .. "listing")
local live = require(here .. "live")
local C = call.C

--- A game event's details, which its handler gets after the contents and the sender.
---@class panzer.GameEvent
---@field kind string The name of its struct.
---@field sender integer? The client that sent it, or nil for the server.
---@field time number When it was sent, in seconds of server time.
---@field room string? On a server, the room in which it was sent or emitted.
---@field _handle ffi.cdata*

---@class panzer.BuiltIn
---@field name string? What `on` calls it.
---@field arguments function? Gives those of its handlers.
---@field dispatch fun(endpoint: panzer.Endpoint, event: ffi.cdata*)? Handles an event that has no name.
---@field refuse function? Stops what the client asked for. It is called if a handler raises an error.
---@field is_question boolean? Whether a handler may also refuse by returning false.

--- The library's functions for a client or a server, by their short names.
---@class panzer.Api
---@field side "client"|"server"
---@field built_in table<integer, panzer.BuiltIn> By their type.
---@field owns fun(handle: ffi.cdata*?, id: integer): boolean Whether this end may write an entity.
---@field drop_event function? Only a server's.
---@field [string] function

---@class panzer.Endpoint
---@field schema panzer.Schema
---@field _api panzer.Api
---@field _handle ffi.cdata*?
---@field _event ffi.cdata*
---@field _handlers panzer.Handlers
---@field _cache panzer.EntityCache
---@field _simulator panzer.Simulator?
---@field _steps table<integer, { step: function, period: number }>? A server's, by their timer.
local Endpoint = {}

local function new_event()
  return call.own(C.panzer_event_new(), C.panzer_event_free)
end

--- A class that has the methods below.
---@nodoc
function Endpoint._class()
  local class = setmetatable({}, { __index = Endpoint })
  class.__index = class
  return class
end

--- The library's functions for "client" or "server", and its events by the library's names for them.
---@nodoc
function Endpoint._new_api(side, owns, events)
  local api = { side = side, owns = owns, built_in = {} }
  for name, event in pairs(events) do
    api.built_in[C["PANZER_EVENT_" .. name]] = event
  end
  api.changed = C[("panzer_internal_%s_changed"):format(side)]
  local names = "update poll_event simulate simulate_together poll_tick get newest set as_of teleport despawn "
  for name in (names .. "kind owner position view_radius free"):gmatch("%S+") do
    api[name] = C[("panzer_%s_%s"):format(side, name)]
  end
  return api
end

---@nodoc
function Endpoint._check_schema(schema)
  -- Its metatable cannot be compared, since it may be from before the module was reloaded.
  if type(schema) ~= "table" or not ffi.istype("panzer_schema *", rawget(schema, "_handle")) then
    call.raise("expected a schema from panzer.schema, not %s", type(schema))
  end
end

--- Calls the library's `connect` or `bind`, and returns the handle, which may be NULL.
---@nodoc
function Endpoint._start(start, address, schema, config)
  Endpoint._check_schema(schema)
  return start(call.text(address, "the address"), schema._handle, call.config(config))
end

---@nodoc
function Endpoint:_init(api, handle, schema)
  self.schema, self._api, self._handle, self._event = schema, api, call.own(handle, api.free), new_event()
  local handlers = Handlers.new(api, schema)
  self._handlers = handlers
  self._cache = EntityCache.new(api, self._handle, schema, function(problem)
    handlers:fail(select(2, pcall(call.raise, "%s", problem)))
  end)
end

---@nodoc
function Endpoint:_open()
  return self._handle or call.raise("the %s is closed", self._api.side)
end

--- The handle, for a call that must come after what the game has written so far.
---@nodoc
function Endpoint:_flushed()
  self._cache:flush()
  return self:_open()
end

--- Calls `handler` from `update` at each such event, after any handlers that it already has.
---@param name string A built-in event, or an `@event` struct.
---@param handler function
---@return function handler For `off`.
function Endpoint:on(name, handler)
  self._handlers:add(name, handler)
  return handler
end

--- Stops calling a handler.
---@param name string
---@param handler function
function Endpoint:off(name, handler)
  self._handlers:remove(name, handler)
end

--- What an event has under a name: its "entity", its "client", or one of its texts.
local function detail(event, name)
  if name == "entity" then
    return tonumber(C.panzer_event_entity(event))
  elseif name == "client" then
    return call.nonzero(C.panzer_event_client(event))
  end
  return ffi.string(C.panzer_event_text(event, name))
end

local function emit_game_event(self, handle)
  local kind = detail(handle, "kind")
  if self._handlers:has("game." .. kind) then
    local struct, sender = self.schema:_struct(kind), detail(handle, "client")
    call.check(C.panzer_event_get(handle, kind, struct.buffer, struct.size))
    -- The game may keep this event, so the next is polled into another.
    self._event = new_event()
    local event = { kind = kind, sender = sender, time = C.panzer_event_time(handle), _handle = handle }
    event.room = self._api.side == "server" and detail(handle, "room") or nil
    local passed = self._handlers:emit("game." .. kind, layout.read(struct), sender, event)
    if not passed and self._api.drop_event then
      self._api.drop_event(self._handle, handle)
    end
  elseif self._api.side == "server" and detail(handle, "reply") ~= "" then
    C.panzer_server_refuse(self._handle, handle, ("the server's rules do not handle `%s`"):format(kind))
  end
end

local function report_failure(self, handle)
  self._handlers:fail(select(2, pcall(call.raise, "%s", detail(handle, "reason"))))
end

---@nodoc
Endpoint._detail = detail
---@nodoc
Endpoint._game_event = { dispatch = emit_game_event }
---@nodoc
Endpoint._simulation_failed = { dispatch = report_failure }

--- Calls the handlers of all the events that wait.
---@nodoc
function Endpoint:_dispatch()
  while self._handle and self._api.poll_event(self._handle, self._event) do
    local handle = self._event
    local event_type = C.panzer_event_type(handle)
    local built_in = self._api.built_in[event_type]
    self._cache:invalidate()
    if built_in.dispatch then
      built_in.dispatch(self, handle)
    else
      local details = setmetatable({ handle = handle }, { __index = function(_, name) return detail(handle, name) end })
      local passed, declined = self._handlers:emit("panzer." .. built_in.name, built_in.arguments(details, self))
      if self._handle and built_in.refuse and (not passed or declined and built_in.is_question) then
        built_in.refuse(details, self)
      end
    end
    -- The next poll may remove what a "leaving" handler has just written, and ends the step that dates those writes.
    if event_type == C.PANZER_EVENT_LEAVING or event_type == C.PANZER_EVENT_STEP then
      self._cache:flush()
    end
  end
end

--- The arguments of an event about an entity that has gone.
---@nodoc
function Endpoint._departure(event, self)
  local id, kind = event.entity, event.kind
  return id, kind, self._cache:depart(id, kind, event.handle)
end

--- Sends what the game has written, receives, brings every live entity to this instant, and calls
--- the handlers. Call it once a frame. It never blocks, and does nothing once closed. If a handler
--- raises an error, the others still run, and then this raises it.
function Endpoint:update()
  if self:_is_simulating() then
    call.raise("a simulating function cannot call `update`")
  end
  self:_update()
  self._handlers:raise()
end

---@nodoc
function Endpoint:_is_simulating()
  return self._simulator ~= nil and self._simulator.is_running
end

---@nodoc
function Endpoint:_update()
  if self._handle then
    self._cache:flush_all()
    call.check(self._api.update(self._handle))
    if self._simulator then
      self:_run_ticks(self._simulator)
      self._cache:flush()
    end
    self._cache:refresh()
    self:_dispatch()
  end
end

--- Says how a `@simulated` kind moves. `step` changes a table of one entity by one tick, and may write
--- only motion and `@carried` fields. It is run during `update`, which raises any error that it makes.
---
--- With a list of kinds, which must be `@authoritative` at one rate, `step` changes a world of all their entities.
---@param kind string
---@param step panzer.Step
---@overload fun(self: panzer.Endpoint, kinds: string[], step: panzer.WorldStep)
function Endpoint:simulate(kind, step)
  local is_together, structs = type(kind) == "table", {}
  local kinds = is_together and kind or { kind } --[[@as string[] ]]
  for index = 1, is_together and #kinds or 1 do
    structs[index] = self.schema:_struct(kinds[index])
  end
  call.expect(step, "function", "the step")
  if is_together then
    call.check(self._api.simulate_together(self:_open(), ffi.new("const char *[?]", #kinds + 1, kinds), #kinds))
  else
    call.check(self._api.simulate(self:_open(), kind))
  end
  self._simulator = self._simulator or Simulator.new(self.schema)
  self._simulator:add(structs, step, is_together)
end

---@nodoc
function Endpoint:_run_ticks(simulator)
  local passed, problem = simulator:run(self)
  if not passed then
    self._handlers:fail(problem)
  end
end

--- A plain table of an entity as it was last received, neither predicted nor smoothed.
---@param entity panzer.Entity|integer
---@return table?
function Endpoint:newest(entity)
  local kind = self:kind(entity)
  if not kind then
    return nil
  end
  local struct = self.schema:_struct(kind)
  call.check(self._api.newest(self._handle, live.id(entity), kind, struct.buffer, struct.size))
  return layout.read(struct)
end

--- The live entity with this id, if there is one. It is the same table for as long as it is in view.
---@param id integer
---@return panzer.Entity?
function Endpoint:get(id)
  local state = self._cache:find(live.id(id))
  return state and state.entity
end

--- An iterator over what `lister` gives. `lists` keeps its ids from frame to frame.
---@nodoc
function Endpoint:_iterate(lists, lister, room, kind)
  local key = kind and call.text(kind, "the kind") or true
  local list = listing.renew(lists[key], self._cache, lister, self._handle, room, kind or nil)
  lists[key] = list
  return listing.next, list, 0
end

--- The live entity and the id of what the library has just spawned.
---@nodoc
function Endpoint:_spawned(id)
  id = call.nonzero(tonumber(id)) or call.fail()
  self._cache:invalidate()
  return self:get(id), id
end

--- Says that what is written in this frame was true so long ago, at most a second. A game with a
--- fixed step of its own gives the time left over, and the others then see even movement.
---@param seconds_ago number
function Endpoint:as_of(seconds_ago)
  call.check(self._api.as_of(self:_open(), call.expect(seconds_ago, "number", "the age of a write")))
end

--- What is behind an entity, if it is here and this end may still change it.
---@nodoc
function Endpoint:_changeable(entity)
  self:_open()
  local state = self._cache:find(live.id(entity))
  return state and self._cache:may_change(state) and state
end

--- Writes any `values` to an entity, and has the others see it snap to its new state, however near.
---@param entity panzer.Entity|integer
---@param values? table
---@return boolean done False if it has gone, or is no longer this client's.
function Endpoint:teleport(entity, values)
  values = live.copy(call.expect(values or {}, "table", "the values"))
  local state = self:_changeable(entity)
  if not state then
    return false
  end
  for key, value in pairs(values) do
    state.entity[key] = value
  end
  local problem = self._cache:commit(state, self._api.teleport)
  return not problem or call.raise("%s", problem)
end

--- Removes an entity. A client can remove only its own.
---@param entity panzer.Entity|integer
---@return boolean done False if it has gone already, or is no longer this client's.
function Endpoint:despawn(entity)
  local state = self:_changeable(entity)
  if not state then
    return false
  end
  self._cache:touch(state)
  local done = call.done(self._api.despawn(self:_flushed(), state.id))
  if done then
    self._cache:note_despawn(state)
  end
  return done
end

--- The name of an entity's struct, or nil if there is no such entity here.
---@param entity panzer.Entity|integer
---@return string?
function Endpoint:kind(entity)
  return self._cache:kind(live.id(entity))
end

--- The client that owns an entity, or nil if none does.
---@param entity panzer.Entity|integer
---@return integer?
function Endpoint:owner(entity)
  return call.nonzero(self._api.owner(self._handle, live.id(entity)))
end

--- An entity's `@position` at the last update, if it has one. In two dimensions, z is 0.
---@param entity panzer.Entity|integer
---@return number? x
---@return number? y
---@return number? z
function Endpoint:position(entity)
  return call.read_point(self._api.position, self._handle, live.id(entity))
end

--- How far clients see, if there is a limit.
---@return number?
function Endpoint:view_radius()
  return call.nonzero(self._api.view_radius(self._handle))
end

---@nodoc
function Endpoint:_free()
  local handle = self._handle
  if handle then
    self._handle = nil
    self._cache:close()
    self._handlers:stop()
    self._api.free(ffi.gc(handle, nil))
  end
end

return Endpoint
