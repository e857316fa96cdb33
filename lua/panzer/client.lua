--- One player's connection to a server.

local here = (...):match("^(.*[./])")
local API = require(here .. "client_api")
local Endpoint = require(here .. "endpoint")
local Replay = require(here .. "replay")
local Viewer = require(here .. "viewer")
local call = require(here .. "call")
local layout = require(here .. "layout")
local live = require(here .. "live")
local room_info = require(here .. "room_info")
local C = call.C

---@class panzer.ClientConfig
---@field room? string The room to join. By default it is the token's room, or else "lobby".
---@field room_password? string
---@field quick_join? table<string, string|number>|boolean Joins as `quick_join` does, in place of a room by name.
---@field ticket? string From `ticket` in an earlier run. If that client still has its place, this one gets "rejoin".
---@field password? string
---@field token? string
---@field timeout? number Seconds for which a silent server is tried: 10 by default.
---@field half_life? number Seconds in which half of a correction is drawn: 0.05 by default.
---@field input_delay? number Seconds by which simulated entities' inputs are put off: 0 by default, at most 0.25.
---@field history? number Seconds that are kept for `replay`: none by default, at most 120.
---@field fixed_tick? boolean Sends every number at its full `@rate`, changed or not.
---@field link? panzer.Link
---@field network? panzer.Network Plays there, and opens no socket.

--- A pretend link: a name, or "rtt_ms,jitter_ms,loss_percent".
---@alias panzer.Link "lan"|"broadband"|"far"|"bad"|string

---@alias panzer.Status "connecting"|"joined"|"reconnecting"|"disconnected"

--- How a link is doing. Each field gives the figure at the time that it is read.
---@class panzer.LinkStats
---@field rtt number In seconds.
---@field jitter number In seconds.
---@field loss number From 0 to 1.
---@field down_bytes_per_s number
---@field up_bytes_per_s number

--- It gets the reply, or nil, why there is none and the cause.
---@alias panzer.ReplyHandler fun(reply: table?, why: string?, cause: string?)

---@class panzer.Client: panzer.Viewer
---@field _owned_lists table
---@field _requests table<integer, panzer.ReplyHandler> Those that are open.
---@field _stats panzer.LinkStats
---@field _has_delivered boolean
---@field _last_reason string? What `status` gives once the client is closed.
local Client = Viewer._class()

local function nothing() end

---@nodoc
function Client.new(address, schema, config)
  local self = setmetatable({ _lists = {}, _owned_lists = {}, _requests = {} }, Client)
  self:_init(API, Endpoint._start(C.panzer_client_connect, address, schema, config), schema)
  self._stats = call.figures(function(name) return C.panzer_client_stat(self:_open(), name) end)
  return self
end

--- Like `call.done`, but a call before the join is a mistake.
local function done(self, status)
  if status == C.PANZER_NOT_JOINED and self:status() == "connecting" then
    call.fail()
  end
  return call.done(status)
end

--- Makes an entity that this client owns. What is written to it is sent by the next `update`. A
--- position that is not written carries on by its velocity. Once the client has left, it returns nil.
---@param kind string
---@param values? table A field that is left out has its `@default`, or else 0.
---@return panzer.Entity entity
---@return integer id
function Client:spawn(kind, values)
  local struct = layout.fill(self.schema:_struct(kind), values)
  local id = C.panzer_client_spawn(self:_open(), kind, struct.buffer, struct.size)
  if id == 0 and C.panzer_last_status() ~= C.PANZER_TOO_NEW and not done(self, C.panzer_last_status()) then
    ---@diagnostic disable-next-line: return-type-mismatch -- a game that spawns as it joins need not check
    return nil, nil
  end
  return self:_spawned(id)
end

--- Sends an `@event` to the server and, as its `@to` says, to the other clients.
---@param kind string
---@param values? table
---@return boolean done False once the client has left, or if the server's schema is too old for it.
function Client:send(kind, values)
  local handle = self:_flushed()
  local struct = layout.fill(self.schema:_struct(kind), values)
  return done(self, C.panzer_client_send(handle, kind, struct.buffer, struct.size))
end

--- Sends an `@event` that has a `@reply` to the rules alone. `handler` is called exactly once: from `update`, or
--- at once if the client has left. At most 256 requests may be open.
---@param kind string
---@param values? table
---@param handler? panzer.ReplyHandler
---@return boolean done False once the client has left.
---@overload fun(self: panzer.Client, kind: string, handler: panzer.ReplyHandler): boolean
function Client:request(kind, values, handler)
  if type(values) == "function" and not handler then
    values, handler = nil, values
  end
  handler = call.expect(handler or nothing, "function", "the handler")
  local handle, struct = self:_flushed(), layout.fill(self.schema:_struct(kind), values)
  local request = tonumber(C.panzer_client_request(handle, kind, struct.buffer, struct.size)) or 0
  if request == 0 and not done(self, C.panzer_last_status()) then
    local is_too_new = C.panzer_last_status() == C.PANZER_TOO_NEW
    handler(nil, is_too_new and call.last_error() or "left the server", is_too_new and "schema" or "left")
    return false
  end
  self._requests[request] = handler
  return true
end

--- Makes a `@shared` entity this client's at once, provisionally. The server picks one winner, who gets
--- "transfer". A loser gets "refused", and the entity fades back.
---@param entity panzer.Entity|integer
---@return boolean done False if it has gone, or is known to be held and cannot be stolen.
function Client:take(entity)
  local id = live.id(entity)
  local status, state = C.panzer_client_take(self:_flushed(), id), self._cache:find(id)
  if state and (status == C.PANZER_OK or status == C.PANZER_NOT_OWNER) then
    state.was_mine = true
  end
  return status ~= C.PANZER_NOT_OWNER and done(self, status)
end

--- Gives a `@shared` or `@persistent` entity to the server, with its last values.
---@param entity panzer.Entity|integer
---@return boolean done False if it has gone, or is no longer this client's.
function Client:release(entity)
  local state = self:_changeable(entity)
  if not state then
    return false
  end
  self._cache:touch(state)
  return done(self, C.panzer_client_release(self:_flushed(), state.id))
end

--- Asks to move to another room, keeping the connection and the id. "room" or "room_refused" tells
--- how it went, unless it is there already. All that it owns stays behind.
---@param name string
---@param password? string
---@return boolean done False once the client has left.
function Client:change_room(name, password)
  self._cache:flush_all()
  name, password = call.any_text(name, "the room"), call.any_text(password or "", "the password")
  return done(self, C.panzer_client_change_room_with_password(self:_open(), name, password))
end

--- Like `change_room`, to the fullest other room that has these entries in its `info`, or else to a new one.
---@param info? table<string, string|number>
---@return boolean done False once the client has left.
function Client:quick_join(info)
  self._cache:flush_all()
  local handle = self:_open()
  return done(self, call.with_texts(info or {}, function(...) return C.panzer_client_quick_join(handle, ...) end))
end

--- A secret text for the game to store, after the join. With it as the setting `ticket`, a later run of the game is
--- this client again. From now on, only `close` and `leave` give up its place before the server's timeout.
---@return string?
function Client:ticket()
  return call.read_text(function(text, capacity) return C.panzer_client_ticket(self._handle, text, capacity) end)
end

--- The rooms as last heard, from a server with `list_rooms`. They stay fresh while this is being called.
---@return panzer.RoomInfo[]
function Client:rooms()
  local handle, rooms = self._handle, {}
  for index = 1, handle and C.panzer_client_rooms(handle) or 0 do
    local name = call.read_short_text(C.panzer_client_rooms_name, handle, index - 1)
    rooms[index] = room_info(name, C.panzer_client_rooms_get(handle, index - 1))
  end
  return rooms
end

local function list_owned(handle, _, kind, ids, capacity)
  return C.panzer_client_owned(handle, kind, ids, capacity)
end

--- Like `entities`, for those that this client owns.
---@param kind? string Only those of this struct.
---@return fun(list: table, previous: integer): integer, panzer.Entity
---@return table
---@return integer
function Client:owned(kind)
  -- A take or a release changes these, and not what is in view.
  local list = self._owned_lists[kind or true]
  if list then
    list.version = nil
  end
  return self:_iterate(self._owned_lists, list_owned, nil, kind)
end

--- Centres the area of interest on a point, on an entity, or with no arguments on one's own again.
---@param x? number
---@param y? number
---@param z? number
---@overload fun(self: panzer.Client, entity: panzer.Entity|integer)
function Client:set_view(x, y, z)
  if y then
    call.check(C.panzer_client_set_view_point(self:_open(), x, y, z or 0))
  else
    call.done(C.panzer_client_set_view_entity(self:_open(), x and live.id(x) or 0))
  end
end

--- Changes the pretend link, or with nil removes it.
---@param link? panzer.Link
function Client:set_link(link)
  call.check(C.panzer_client_set_link(self:_open(), link and call.text(link, "the link") or nil))
end

--- How the connection stands, and after a disconnect the reason, which a player can be shown.
---@return panzer.Status status
---@return string? reason
function Client:status()
  local handle = self._handle
  if not handle then
    return "disconnected", self._last_reason
  end
  local status = call.read_short_text(C.panzer_client_text, handle, "status")
  return status, status == "disconnected" and call.read_short_text(C.panzer_client_text, handle, "reason") or nil
end

--- Leaves, waits up to 3 s for all that it has written and sent to arrive, and frees it. It does not wait for a server
--- in this process.
---@return boolean delivered False if any of that may have been lost.
function Client:close()
  if self._handle then
    self._last_reason = select(2, self:status())
    self._cache:flush_all(true)
    self._has_delivered = C.panzer_client_close_and_wait(self._handle)
    self:_free()
    for request, handler in pairs(self._requests) do
      self._requests[request] = nil
      self._handlers:call(handler, nil, "left the server", "left")
    end
    self._handlers:raise()
  end
  return self._has_delivered
end

--- Its id, from the join until it disconnects.
---@return integer?
function Client:id()
  return call.nonzero(C.panzer_client_id(self._handle))
end

--- The version of the schema that it plays at, which is the lower of its own and the server's.
---@return integer?
function Client:schema_version()
  return call.nonzero(C.panzer_client_schema_version(self._handle))
end

--- A replay of the last seconds as this client received them, for a kill-cam. It needs the setting `history`.
---@return panzer.Replay
function Client:replay()
  return Replay._around(C.panzer_client_replay(self:_open()), self.schema)
end

--- How its link is doing.
---@return panzer.LinkStats
function Client:stats()
  return self._stats
end

--- Starts to leave, without the wait of `close`. Keep updating until the "disconnect" event.
function Client:leave()
  self._cache:flush_all(true)
  call.check(C.panzer_client_close(self:_open()))
end

return Client
