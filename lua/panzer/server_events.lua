--- A server's built-in events: what each handler is given, and how its error refuses a request.

local here = (...):match("^(.*[./])")
local Endpoint = require(here .. "endpoint")
local C = require(here .. "call").C

local function join_request(event)
  local request = { room = event.room, address = event.address, credential = event.credential }
  request.player = event.player ~= "" and event.player or nil
  return event.client, request
end

local function room_of_event(event)
  return event.room
end

local function parting(event)
  return event.client, event.room, event.reason, event.cause
end

local function spawned(event, self)
  local id, kind, owner = event.entity, event.kind, event.client
  local details = { kind = kind, sender = owner, time = C.panzer_event_time(event.handle), room = self:room_of(id) }
  return id, kind, self:get(id), owner, details
end

local function refuse_take(event, self)
  C.panzer_server_refuse_take(self._handle, event.entity, event.client)
end

local function refuse_join(event, self)
  self:deny(event.client, "the server's rules failed")
end

local function refuse_spawn(event, self)
  self:despawn(event.entity)
end

local function run_step(self, event)
  local timer = self._steps[C.panzer_event_timer(event)]
  self._handlers:call(timer.step, timer.period)
end

---@type panzer.ServerEvents
local EVENTS = {
  GAME = Endpoint._game_event,
  SIMULATION_FAILED = Endpoint._simulation_failed,
  STEP = { dispatch = run_step },
  JOIN_REQUEST = { name = "join_request", arguments = join_request, refuse = refuse_join },
  JOINED = { name = "join", arguments = function(event) return event.client, event.room end },
  REJOINED = { name = "rejoin", arguments = function(event) return event.client, event.room end },
  LEAVING = { name = "leaving", arguments = parting },
  LEFT = { name = "leave", arguments = parting },
  SPAWNED = {
    name = "spawn",
    arguments = spawned,
    refuse = refuse_spawn,
  },
  DESPAWNED = { name = "despawn", arguments = Endpoint._departure },
  TOO_FAST = { name = "too_fast", arguments = function(event) return event.entity, event.client end },
  TAKE_REQUEST = {
    name = "take",
    arguments = function(event) return event.entity, event.client end,
    refuse = refuse_take,
    is_question = true,
  },
  LEADER = { name = "leader", arguments = function(event) return event.client, event.room end },
  ROOM_OPENED = { name = "room_open", arguments = room_of_event },
  ROOM_LOADED = {
    name = "room_load",
    arguments = function(event) return event.room, C.panzer_event_time(event.handle) end,
  },
  ROOM_CLOSED = { name = "room_close", arguments = room_of_event },
}

return EVENTS
