--- The library's functions for a client or a replay, and what each built-in event's handler is given.

local here = (...):match("^(.*[./])")
local Endpoint = require(here .. "endpoint")
local call = require(here .. "call")
local layout = require(here .. "layout")
local C = call.C

local function nothing() end

local function owns(handle, id)
  local owner = C.panzer_client_owner(handle, id)
  return owner ~= 0 and owner == C.panzer_client_id(handle)
end

local function transfer(event, self)
  -- It may have been taken away again in the same frame.
  local state = event.client == C.panzer_client_id(self._handle) and self._cache:find(event.entity)
  if state then
    state.was_mine = true
  end
  return event.entity, event.client
end

local function disconnect(event, self)
  self._cache:clear()
  return event.reason, event.cause
end

local function replied(self, event)
  local request, kind = tonumber(C.panzer_event_request(event)) or 0, Endpoint._detail(event, "kind")
  local handler = self._requests[request]
  self._requests[request] = nil
  if kind == "" then
    self._handlers:call(handler, nil, Endpoint._detail(event, "reason"), Endpoint._detail(event, "cause"))
  else
    local struct = self.schema:_struct(kind)
    call.check(C.panzer_event_get(event, kind, struct.buffer, struct.size))
    self._handlers:call(handler, layout.read(struct))
  end
end

---@type panzer.ClientEvents
local EVENTS = {
  GAME = Endpoint._game_event,
  SIMULATION_FAILED = Endpoint._simulation_failed,
  JOINED = { name = "join", arguments = nothing },
  REJOINED = { name = "rejoin", arguments = nothing },
  REPLIED = { dispatch = replied },
  ENTERED = {
    name = "enter",
    arguments = function(event, self) return event.entity, event.kind, self:get(event.entity) end,
  },
  EXITED = { name = "exit", arguments = Endpoint._departure },
  DESPAWNED = { name = "despawn", arguments = Endpoint._departure },
  TRANSFERRED = { name = "transfer", arguments = transfer },
  CORRECTED = { name = "correct", arguments = function(event) return event.entity, event.why end },
  REFUSED = { name = "refused", arguments = function(event) return event.entity end },
  LEADER = { name = "leader", arguments = function(event) return event.client end },
  ROOM_CHANGED = { name = "room", arguments = function(event) return event.room end },
  ROOM_REFUSED = {
    name = "room_refused",
    arguments = function(event) return event.room, event.reason, event.cause end,
  },
  RECONNECTING = { name = "reconnecting", arguments = nothing },
  RECONNECTED = { name = "reconnect", arguments = nothing },
  DISCONNECTED = { name = "disconnect", arguments = disconnect },
}

return Endpoint._new_api("client", owns, EVENTS)
