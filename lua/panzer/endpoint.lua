--- What a client and a server have in common: handlers, live entities and closing.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")
local live = require(here .. "live")
local Schema = require(here .. "schema")
local C = call.C

--- A game event's particulars, which its handler gets after the contents and the sender.
---@class panzer.GameEvent
---@field kind string The name of its struct.
---@field sender integer? The client that sent it, or nil for the server.
---@field time number When it was sent, in seconds of server time.
---@field _handle ffi.cdata*

---@class panzer.Endpoint
---@field schema panzer.Schema
---@field _api table The library's functions for this end, and its built-in events.
---@field _handle ffi.cdata*?
---@field _event ffi.cdata*
---@field _handlers table<string, function[]>
---@field _states table<integer, table> The entities that the game has been given, by id.
---@field _departed table<integer, table> Those that went in the last update.
---@field _version integer Changes whenever the set of entities may have.
---@field _may_write fun(id: integer)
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

--- The library's functions for "client" or "server", and the built-in events by their type.
---@nodoc
function Endpoint._new_api(side, built_in)
  local api = { side = side, built_in = built_in }
  local names = "update poll_event get set teleport despawn kind owner position view_radius free"
  for name in names:gmatch("%S+") do
    api[name] = C[("panzer_%s_%s"):format(side, name)]
  end
  return api
end

--- Calls the library's `connect` or `bind`, and returns the handle, which may be NULL.
---@nodoc
function Endpoint._start(start, address, schema, config)
  if getmetatable(schema) ~= Schema then
    call.raise("expected a schema from panzer.schema, not %s", type(schema))
  end
  return start(call.text(address, "the address"), schema._handle, call.config(config))
end

---@nodoc
function Endpoint:_init(api, handle, schema)
  self.schema, self._api, self._handle, self._event = schema, api, call.own(handle, api.free), new_event()
  self._handlers, self._states, self._departed, self._version = {}, {}, {}, 0
  self._may_write = function() end
end

---@nodoc
function Endpoint:_open()
  return self._handle or call.raise("the %s is closed", self._api.side)
end

--- The key of an event's handlers: "panzer.join" for a built-in one, "game.fire" for the schema's.
local function qualify(self, name)
  local bare, full = {}, {}
  local function add(family, short)
    full[family .. short] = true
    bare[short] = bare[short] and "both" or family .. short
  end
  for _, event in pairs(self._api.built_in) do
    add("panzer.", event.name)
  end
  for kind, struct in pairs(self.schema._structs) do
    if struct.role == "event" then
      add("game.", kind)
    end
  end
  if bare[call.expect(name, "string", "an event's name")] == "both" then
    call.raise('`%s` is both built in and in the schema: say "panzer.%s" or "game.%s"', name, name, name)
  end
  return full[name] and name or bare[name]
    or call.raise("a %s has no event `%s`%s", self._api.side, name, call.hint(name, bare))
end

--- Calls `handler` from `update` at each such event, after any handlers that it already has.
---@param name string A built-in event, or an `@event` struct.
---@param handler function
---@return function handler For `off`.
function Endpoint:on(name, handler)
  local key = qualify(self, name)
  -- A new list each time, so that a handler may call `on` and `off`.
  local handlers = { unpack(self._handlers[key] or {}) }
  handlers[#handlers + 1] = call.expect(handler, "function", "the handler")
  self._handlers[key] = handlers
  return handler
end

--- Stops calling a handler.
---@param name string
---@param handler function
function Endpoint:off(name, handler)
  local key, kept = qualify(self, name), {}
  for _, other in ipairs(self._handlers[key] or {}) do
    kept[#kept + 1] = other ~= handler and other or nil
  end
  self._handlers[key] = kept
end

local function emit(self, key, ...)
  for _, handler in ipairs(self._handlers[key] or {}) do
    handler(...)
  end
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
  if self._handlers["game." .. kind] then
    local struct, sender = self.schema:_struct(kind), detail(handle, "client")
    call.check(C.panzer_event_get(handle, kind, struct.buffer, struct.size))
    -- The game may keep this event, so the next is polled into another.
    self._event = new_event()
    local event = { kind = kind, sender = sender, time = C.panzer_event_time(handle), _handle = handle }
    emit(self, "game." .. kind, layout.read(struct), sender, event)
  end
end

local function dispatch(self)
  while self._handle and self._api.poll_event(self._handle, self._event) do
    local handle = self._event
    local event_type = C.panzer_event_type(handle)
    local built_in = self._api.built_in[event_type]
    if event_type == C.PANZER_EVENT_GAME then
      emit_game_event(self, handle)
    elseif built_in then
      local details = setmetatable({}, { __index = function(_, name) return detail(handle, name) end })
      emit(self, "panzer." .. built_in.name, built_in.arguments(details, self))
    end
  end
end

--- The arguments of an event about an entity that has gone.
---@nodoc
function Endpoint._departure(event, self)
  return event.entity, event.kind, self._departed[event.entity]
end

--- Brings a live entity up to date, and says whether it still exists.
local function refresh(self, state)
  local struct = state.struct
  local found = self._api.get(self._handle, state.id, struct.name, struct.buffer, struct.size) == C.PANZER_OK
  if found then
    live.show(state)
  end
  return found
end

--- Hands the game's writes to the library. Bad ones are undone, so that they raise only once.
local function commit(self, state, set)
  local struct = state.struct
  local written, problem = live.store(state)
  if not problem and (written or set) then
    local status = (set or self._api.set)(self._handle, state.id, struct.name, struct.buffer, struct.size)
    problem = status ~= C.PANZER_OK and call.last_error() or nil
  end
  if problem then
    refresh(self, state)
    call.raise("%s", problem)
  end
end

--- Sends what the game has written, receives, brings every live entity to this instant, and calls
--- the handlers. Call it once a frame. It never blocks, and does nothing once closed.
function Endpoint:update()
  if not self._handle then
    return
  end
  for _, state in pairs(self._states) do
    if state.written or state.struct.has_arrays then
      commit(self, state)
    end
  end
  call.check(self._api.update(self._handle))
  self._version = self._version + 1
  if next(self._departed) then
    self._departed = {}
  end
  for id, state in pairs(self._states) do
    if not refresh(self, state) then
      self._states[id], self._departed[id] = nil, state.entity
    end
  end
  dispatch(self)
end

--- The live entity with this id, if there is one. It is the same table for as long as it is in view.
---@param id integer
---@return panzer.Entity?
function Endpoint:get(id)
  id = live.id(id)
  local state = self._states[id]
  if not state then
    local kind = self._handle and self:kind(id)
    if not kind then
      return nil
    end
    state = live.new(self.schema:_struct(kind), id, self._may_write)
    self._states[id] = state
    refresh(self, state)
  end
  return state.entity
end

--- The entity after `previous`. It searches by id, so loops may nest, spawn and despawn.
local function next_entity(list, previous)
  local ids = list.ids
  local low, high = 1, #ids + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if ids[middle] > previous then
      high = middle
    else
      low = middle + 1
    end
  end
  for index = low, #ids do
    local entity = list.endpoint:get(ids[index])
    if entity then
      return ids[index], entity
    end
  end
end

--- An iterator over what `lister` gives. `lists` keeps its ids from frame to frame.
---@nodoc
function Endpoint:_iterate(lists, lister, room, kind)
  local list = lists[kind or true]
  if not list then
    list = { endpoint = self, ids = {}, kind = kind and call.text(kind, "the kind") }
    lists[kind or true] = list
  end
  if self._handle and list.version ~= self._version then
    call.read_ids(list.ids, lister, self._handle, room, list.kind)
    list.version = self._version
  end
  return next_entity, list, 0
end

--- The live entity and the id of what the library has just spawned.
---@nodoc
function Endpoint:_spawned(id)
  id = call.nonzero(tonumber(id)) or call.fail()
  self._version = self._version + 1
  return self:get(id), id
end

--- Hands any writes to an entity to the library now, and returns its id.
---@nodoc
function Endpoint:_commit(entity, set)
  local id = live.id(entity)
  self:_open()
  if not self:get(id) then
    call.raise("there is no entity %.0f", id)
  end
  commit(self, self._states[id], set)
  return id
end

--- Writes any `values` to an entity, and has the others see it snap to its new state, however near.
---@param entity panzer.Entity|integer
---@param values? table
function Endpoint:teleport(entity, values)
  local target = self:get(live.id(entity)) or {}
  for key, value in pairs(live.copy(call.expect(values or {}, "table", "the values"))) do
    target[key] = value
  end
  self:_commit(entity, self._api.teleport)
end

--- Removes an entity. A client can remove only its own.
---@param entity panzer.Entity|integer
function Endpoint:despawn(entity)
  local id = live.id(entity)
  call.check(self._api.despawn(self:_open(), id))
  self._states[id] = nil
end

--- The name of an entity's struct, or nil if there is no such entity here.
---@param entity panzer.Entity|integer
---@return string?
function Endpoint:kind(entity)
  local id = live.id(entity)
  if self._states[id] then
    return self._states[id].struct.name
  end
  local kind = self._api.kind(self:_open(), id)
  return kind ~= nil and ffi.string(kind) or nil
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

--- Says goodbye, waits up to 0.4 s for that and the events already sent to be heard, and frees it.
function Endpoint:close()
  local handle = self._handle
  self._handle, self._states = nil, {}
  if handle then
    self._api.free(ffi.gc(handle, nil))
  end
end

return Endpoint
