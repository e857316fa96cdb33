--- A relay between clients that also runs the game's rules.

local here = (...):match("^(.*[./])")
local bit = require "bit"
local ffi = require "ffi"
local Endpoint = require(here .. "endpoint")
local call = require(here .. "call")
local layout = require(here .. "layout")
local live = require(here .. "live")
local C, any_text = call.C, call.any_text

---@class panzer.ServerConfig
---@field view_radius? number How far a client sees. By default, its whole room.
---@field flush_hz? number The most times a second that updates are sent to each client: 60 by default.
---@field budget_bytes_per_s? integer The most bytes a second to each client: 64,000 by default.
---@field timeout? number Seconds for which a silent client keeps its place: 10 by default.
---@field max_clients? integer
---@field max_clients_per_room? integer
---@field max_rooms? integer
---@field max_entities_per_owner? integer
---@field max_controlled_per_owner? integer Of `@authoritative` entities with inputs: 16 by default.
---@field max_persistent_per_room? integer Of those that clients make. By default, four times the most for an owner.
---@field list_rooms? boolean Lets clients list the rooms.
---@field monitor? string The TCP address of a live map, metrics and a health check, such as "127.0.0.1:2810".
---@field network? panzer.Network Serves there, and opens no socket.
---@field key_file? string Keeps the key, and so the invite, from one start to the next. It is made if missing.
---@field cert? string The file of an authority's certificate for the name in `public_address`.
---@field cert_key? string The file of that certificate's key.
---@field public_address? string What the invite names. By default, this machine's address on its network.
---@field relay? string The address of a `panzer relay` to host through as well.
---@field allowed_origins? string The pages from which browsers may join, with commas between them. By default any may.
---@field websocket? string A TCP address for browsers that cannot use UDP. Off loopback it needs `cert` or a proxy.
---@field websocket_url? string What the invite gives for that, such as a TLS proxy's "wss://game.example.com/play".
---@field require_encryption? boolean Refuses clients that come by a bare address.
---@field password? string
---@field token_secret? string Admits only clients with a token from `panzer.issue_token`.
---@field token_audience? string Admits only tokens whose `aud` claim names this.
---@field approve_joins? boolean Holds each client until `accept` or `deny`, even with no "join_request" handler.
---@field oldest_schema? integer Turns away clients whose schema has a lower version, and tells them to update.
---@field state? string A folder for the key and every room, from which the next server carries on.
---@field record? string A folder in which every room is recorded.
---@field fixed_tick? boolean Sends every number at its full `@rate`, changed or not.

--- A client as the server knows it, at one instant.
---@class panzer.ClientInfo
---@field id integer
---@field room string
---@field address string
---@field player string? The player that its token names.
---@field schema_version integer The lower of its own and the server's.
---@field owned integer[] The entities that it owns, longest owned first.
---@field in_view integer[]
---@field view_centre number[]?
---@field stats panzer.LinkStats Its link now, and also `budget_pressure`. Each is 0 once it has gone.

---@class panzer.Server: panzer.Endpoint
---@field _lists table<string, table>
---@field _is_closing boolean?
---@field _rewinder panzer.Simulator?
---@field _stats table<string, number>
local Server = Endpoint._class()
for _, part in ipairs { require(here .. "server_rooms"), (require(here .. "server_saves")) } do
  for name, method in pairs(part) do
    Server[name] = method
  end
end

local function unless_empty(text)
  return text ~= "" and text or nil
end

local function owns_all()
  return true
end

local API = Endpoint._new_api("server", owns_all, require(here .. "server_events"))
API.drop_event = C.panzer_server_drop_event

---@nodoc
function Server.new(address, schema, config)
  local handle = Endpoint._start(C.panzer_server_bind, address, schema, config)
  if handle == nil and C.panzer_last_status() == C.PANZER_IO then
    return nil, call.last_error()
  end
  return Server._around(handle, schema)
end

---@nodoc
function Server._around(handle, schema)
  local self = setmetatable({ _steps = {} }, Server)
  self:_init(API, handle, schema)
  -- Weak, since clients choose the names of rooms, and rooms come and go.
  self._lists = setmetatable({}, { __mode = "v" })
  self._stats = call.figures(function(name) return C.panzer_server_stat(self:_open(), name) end)
  return self
end

local function note_join_handlers(self)
  C.panzer_internal_handle_join_requests(self._handle, self._handlers:has("panzer.join_request"))
end

--- Calls `handler` from `update` at each such event, after any handlers that it already has. If it raises
--- an error, the join, spawn, take, request or event is refused. With one for "join_request", each join waits
--- for approval.
---@param name string A built-in event, or an `@event` struct.
---@param handler function
---@return function handler For `off`.
function Server:on(name, handler)
  Endpoint.on(self, name, handler)
  note_join_handlers(self)
  return handler
end

--- Stops calling a handler.
---@param name string
---@param handler function
function Server:off(name, handler)
  Endpoint.off(self, name, handler)
  note_join_handlers(self)
end

--- Sleeps until the next `update` is worth it. A server inside a game's frame has no need of it.
function Server:wait()
  call.check(C.panzer_server_wait(self:_open()))
end

--- Calls `step` from `update` at a fixed period, after the handlers. `wait` wakes for it. With a period over a
--- quarter of a second, no step is ever lost. Any other timer falls at most that far behind, and then slows down.
---@param seconds number From 0.001 to a day.
---@param step fun(dt: number)
---@return integer timer For `cancel`. A server has at most 1,024.
function Server:every(seconds, step)
  call.expect(step, "function", "the step")
  local timer = C.panzer_server_every(self:_open(), call.expect(seconds, "number", "the period"))
  self._steps[call.nonzero(timer) or call.fail()] = { step = step, period = seconds }
  return timer
end

--- Ends a timer's steps at once.
---@param timer integer
function Server:cancel(timer)
  if self._steps[call.expect(timer, "number", "a timer")] then
    self._steps[timer] = nil
    call.check(C.panzer_server_cancel(self:_open(), timer))
  end
end

--- Makes an entity that the server owns, in a room that is made if need be.
---@param room string
---@param kind string
---@param values? table
---@return panzer.Entity entity
---@return integer id
function Server:spawn(room, kind, values)
  if type(kind) ~= "string" and self.schema._structs[room] then
    call.raise("a server's spawn takes the room first, as in server:spawn(\"lobby\", %q, values)", room)
  end
  local struct = layout.fill(self.schema:_struct(kind), values)
  room = any_text(room, "the room")
  return self:_spawned(C.panzer_server_spawn(self:_open(), room, kind, struct.buffer, struct.size))
end

--- The entities in a room, as they are predicted to be now. The server may write any of them.
---@param room string
---@param kind? string Only those of this struct.
---@return fun(list: table, previous: integer): integer, panzer.Entity
---@return table
---@return integer
function Server:entities(room, kind)
  room = any_text(room, "the room")
  local lists = self._lists[room] or {}
  self._lists[room] = lists
  return self:_iterate(lists, C.panzer_server_entities, room, kind)
end

--- Gives an entity to a client in its room, or with nil to the server.
---@param entity panzer.Entity|integer
---@param owner integer?
---@return boolean done False if the entity or the client has gone.
function Server:transfer(entity, owner)
  local id, heir = live.id(entity), owner and call.client(owner)
  local state = self._cache:find(id)
  if state then
    self._cache:touch(state)
  end
  return heir ~= 0 and call.done(C.panzer_server_transfer(self:_flushed(), id, heir or 0))
end

--- The room that an entity is in.
---@param entity panzer.Entity|integer
---@return string?
function Server:room_of(entity)
  return call.read_text(function(text, capacity)
    return C.panzer_server_room_of(self:_open(), live.id(entity), text, capacity)
  end)
end

--- Sends an `@event` to a client, to a room, or to everyone who has an entity in view.
---@param to integer|string|panzer.Entity A client's id, a room's name, or a live entity.
---@param kind string
---@param values? table
---@return boolean done False if the client or the entity has gone.
function Server:send(to, kind, values)
  local handle = self:_flushed()
  local struct, send = layout.fill(self.schema:_struct(kind), values), C.panzer_server_send_to_client
  if type(to) == "string" then
    send, to = C.panzer_server_send_to_room, call.valid_text(to)
  elseif type(to) == "table" then
    send, to = C.panzer_server_send_near, live.id(to)
  else
    to = call.client(to)
  end
  return call.done(send(handle, to, kind, struct.buffer, struct.size))
end

local function handle_of(event)
  return type(event) == "table" and rawget(event, "_handle")
    or call.raise("expected the event that a handler gets as its third argument")
end

--- Keeps a client's event from the other clients, if called before the next `update`.
---@param event panzer.GameEvent
function Server:drop_event(event)
  call.check(C.panzer_server_drop_event(self:_open(), handle_of(event)))
end

--- Answers a request with the struct that its `@reply` names, at once or within 10 s.
---@param event panzer.GameEvent
---@param values? table
---@return boolean done False if the request has ended.
function Server:reply(event, values)
  local handle, request = self:_flushed(), handle_of(event)
  local kind = unless_empty(ffi.string(C.panzer_event_text(request, "reply")))
    or call.raise("`%s` is no request: add `@reply NAME` beside its @event", event.kind)
  local struct = layout.fill(self.schema:_struct(kind), values)
  return call.done(C.panzer_server_reply(handle, request, kind, struct.buffer, struct.size))
end

--- Says no to a request, with a reason that the player can be shown.
---@param event panzer.GameEvent
---@param reason? string
---@return boolean done False if the request has ended.
function Server:refuse(event, reason)
  reason = any_text(reason or "refused", "the reason")
  return call.done(C.panzer_server_refuse(self:_flushed(), handle_of(event), reason))
end

--- A plain table of an entity where the sender of `event` had it on screen, or nil if it was not
--- in view. Call it in the tick in which the event comes. Positions are rounded, so allow a
--- margin when checking a claimed hit.
---@param event panzer.GameEvent
---@param entity panzer.Entity|integer
---@return table?
function Server:as_seen(event, entity)
  local handle, id = handle_of(event), live.id(entity)
  if not call.done(C.panzer_server_rewind(self:_open(), handle, id)) then
    return nil
  end
  if self._simulator then
    self._rewinder = self._rewinder or self._simulator:twin()
    self:_run_ticks(self._rewinder)
  end
  local struct = self.schema:_struct(ffi.string(C.panzer_internal_rewound_kind(self:_open())))
  call.check(C.panzer_server_as_seen(self._handle, handle, id, struct.name, struct.buffer, struct.size))
  return layout.read(struct)
end

--- Like `as_seen`, for all that the sender had in view, in the order of their ids.
---@param event panzer.GameEvent
---@param kind? string Only those of this struct.
---@return fun(): integer?, table
function Server:all_as_seen(event, kind)
  kind = kind and call.text(kind, "the kind")
  local ids, index = call.read_ids({}, C.panzer_server_all_as_seen, self:_open(), handle_of(event), kind), 0
  return function()
    local seen
    repeat
      index = index + 1
      seen = ids[index] and self:as_seen(event, ids[index])
    until seen or not ids[index]
    return ids[index], seen --[[@as table]]
  end
end

--- Lets in a client that has made a "join_request".
---@param client integer
---@return boolean done False if it has gone, or if its place has been taken meanwhile.
function Server:accept(client)
  local status = C.panzer_server_accept(self:_open(), call.client(client))
  return status ~= C.PANZER_LIMIT and call.done(status)
end

--- Refuses a client's "join_request", and tells it the reason. One that asked to change room stays where it is.
---@param client integer
---@param reason string
---@return boolean done False if it has gone, or has no request waiting.
function Server:deny(client, reason)
  return call.done(C.panzer_server_deny(self:_open(), call.client(client), any_text(reason, "the reason")))
end

--- Disconnects a client, even one that waits for approval, and tells it the reason.
---@param client integer
---@param reason string
---@return boolean done False if it has gone already.
function Server:kick(client, reason)
  local status = C.panzer_server_kick(self:_flushed(), call.client(client), any_text(reason, "the reason"))
  self._cache:invalidate()
  return call.done(status)
end

--- The ids of the clients in a room, or in all rooms.
---@param room? string
---@return integer[]
function Server:clients(room)
  room = room and any_text(room, "the room")
  local count = call.check(C.panzer_server_clients(self:_open(), room, nil, 0))
  local ids, clients = ffi.new("uint32_t[?]", count), {}
  for index = 1, C.panzer_server_clients(self._handle, room, ids, count) do
    clients[index] = ids[index - 1]
  end
  return clients
end

local function list_of_client(handle, client, lister, ids, capacity)
  return lister(handle, client, ids, capacity)
end

--- What the server knows of a client, or nil if it is not here.
---@param client integer
---@return panzer.ClientInfo?
function Server:client(client)
  local handle, info = self:_open(), { id = call.client(client) }
  client = info.id
  for _, name in ipairs { "room", "address", "player" } do
    info[name] = unless_empty(call.read_text(function(text, capacity)
      return C.panzer_server_client_text(handle, client, name, text, capacity)
    end))
  end
  if not info.room then
    return nil
  end
  info.schema_version = C.panzer_server_client_schema_version(handle, client)
  info.owned = call.read_ids({}, list_of_client, handle, client, C.panzer_server_client_owned)
  info.in_view = call.read_ids({}, list_of_client, handle, client, C.panzer_server_client_in_view)
  local centre = { call.read_point(C.panzer_server_client_view_centre, handle, client) }
  info.view_centre = centre[1] and centre
  info.stats = call.figures(function(name)
    local figure = C.panzer_server_client_stat(self:_open(), client, name)
    return figure ~= figure and call.is_gone(C.panzer_last_status()) and 0 or figure
  end)
  return info
end

--- The library knows layers as bits, which names are given as they are first used.
local function layer_bits(self, names)
  local bits = 0
  for _, name in ipairs(call.expect(names, "table", "the list of layers")) do
    local layer = C.panzer_server_layer(self:_open(), call.valid_text(tostring(name)))
    bits = bit.bor(bits, call.nonzero(layer) or call.fail())
  end
  return bits % 2 ^ 32
end

--- Puts every entity of a kind, now and to come, on these layers unless it has its own. A client
--- sees an entity only if they share a layer, and both start on "default". An empty list hides
--- each from its first moment, until you say who may see it. Owners always see their own.
---@param kind string
---@param layers string[]
function Server:set_kind_layers(kind, layers)
  call.check(C.panzer_server_set_kind_layers(self:_open(), call.text(kind, "the kind"), layer_bits(self, layers)))
end

--- Puts one entity on these layers.
---@param entity panzer.Entity|integer
---@param layers string[]
---@return boolean done False if it has gone.
function Server:set_entity_layers(entity, layers)
  return call.done(C.panzer_server_set_entity_layers(self:_open(), live.id(entity), layer_bits(self, layers)))
end

--- Chooses the layers that a client sees.
---@param client integer
---@param layers string[]
---@return boolean done False if it has gone.
function Server:set_client_layers(client, layers)
  return call.done(C.panzer_server_set_client_layers(self:_open(), call.client(client), layer_bits(self, layers)))
end

--- Shows or hides one entity for one client, whatever the layers, or with nil goes by them again.
---@param client integer
---@param entity panzer.Entity|integer
---@param visible boolean?
---@return boolean done False if either has gone.
function Server:set_visibility(client, entity, visible)
  local visibility = visible == nil and C.PANZER_BY_LAYERS or visible and C.PANZER_VISIBLE or C.PANZER_HIDDEN
  return call.done(C.panzer_server_set_visibility(self:_open(), call.client(client), live.id(entity), visibility))
end

--- The address that it listens on, with its port.
---@return string
function Server:address()
  return call.read_text(function(text, capacity)
    return C.panzer_server_address(self:_open(), text, capacity)
  end) or call.fail()
end

--- What players connect to. It names the server's key, so that they can verify it.
---@return string
function Server:invite()
  return call.read_text(function(text, capacity)
    return C.panzer_server_invite(self:_open(), text, capacity)
  end) or call.fail()
end

--- What players connect to through its `relay`, once the relay has answered.
---@return string?
function Server:code()
  return unless_empty(call.read_text(function(text, capacity)
    return C.panzer_server_code(self:_open(), text, capacity)
  end))
end

--- The address of its `monitor`, with its port, if it has one.
---@return string?
function Server:monitor_address()
  return unless_empty(call.read_text(function(text, capacity)
    return C.panzer_server_monitor_address(self:_open(), text, capacity)
  end))
end

--- Seconds of server time at the last `update`.
---@return number
function Server:time()
  return C.panzer_server_time(self._handle)
end

--- Its figures, such as `clients` and `bytes_out`. Each is as at the time that it is read.
---@return table<string, number>
function Server:stats()
  return self._stats
end

--- Stops admitting clients, and disconnects all with this reason. Keep updating until `is_empty`.
---@param reason string
function Server:shut_down(reason)
  call.check(C.panzer_server_shut_down(self:_flushed(), any_text(reason, "the reason")))
  self._cache:invalidate()
end

--- Disconnects everyone, runs their "leaving" handlers, and frees it. It waits up to 0.4 s for clients in other
--- processes to hear. If a handler raises an error, the others still run, and then this raises it. With the setting
--- `state`, it saves instead, and the clients wait for the next server.
function Server:close()
  if not self._handle or self._is_closing then
    return
  end
  self._is_closing = true
  for timer in pairs(self._steps) do
    self:cancel(timer)
  end
  self._cache:flush_all(true)
  -- One update reads the clients' last words, and the next carries them out.
  for _ = 1, self:_is_simulating() and 0 or 2 do
    self:_update()
  end
  self:shut_down("the server has stopped")
  self:_dispatch()
  -- A server that keeps its state saves that once the rules have handled all that it has read.
  for _ = 1, self:_is_simulating() and 0 or 2 do
    self:_update()
  end
  self:_free()
  self._handlers:raise()
end

--- Whether nobody is in the server, or on the way in or out.
---@return boolean
function Server:is_empty()
  return C.panzer_server_is_empty(self._handle)
end

return Server
