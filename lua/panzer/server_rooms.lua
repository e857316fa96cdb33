--- A server's calls on rooms.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")
local room_info = require(here .. "room_info")
local C, any_text = call.C, call.any_text

--- Those that are left out stay as they are.
---@class panzer.RoomOptions
---@field max_clients? integer|false
---@field password? string|false
---@field locked? boolean Whether only the rules can put a client into it.
---@field listed? boolean Whether it is in the list of rooms, and can be found by a quick join: true by default.
---@field keep? boolean Whether it stays open while it is empty: by default, if it has a password.
---@field info? table<string, string|number|false> Entries of its public information. False removes one.

---@class panzer.Server
local Server = {}

--- False and why, if a limit has stopped the call or what it names has gone.
local function outcome(status)
  local is_done = status ~= C.PANZER_LIMIT and call.done(status)
  return is_done, not is_done and call.last_error() or nil
end

--- Opens a room.
---@param name string
---@param options? panzer.RoomOptions
---@return boolean done False if a room has that name already, or the server opens no more.
---@return string? problem
function Server:open_room(name, options)
  return outcome(C.panzer_server_open_room(self:_open(), any_text(name, "the room"), call.config(options)))
end

--- Changes those of a room's options that are given.
---@param name string
---@param options panzer.RoomOptions
---@return boolean done False if it has closed.
function Server:set_room(name, options)
  return call.done(C.panzer_server_set_room(self:_open(), any_text(name, "the room"), call.config(options)))
end

--- Closes a room with all that is in it, and kicks its clients.
---@param name string
---@param reason? string
---@return boolean done False if it has closed already.
function Server:close_room(name, reason)
  reason = reason and any_text(reason, "the reason")
  local status = C.panzer_server_close_room(self:_flushed(), any_text(name, "the room"), reason)
  self._cache:invalidate()
  return call.done(status)
end

--- What a room is like, or nil if it is not open.
---@param name string
---@return panzer.RoomInfo?
function Server:room(name)
  local facts = C.panzer_server_get_room(self:_open(), any_text(name, "the room"))
  return facts ~= nil and room_info(name, facts) or nil
end

--- Opens no more rooms from now on. Clients can still join and rejoin those that are open.
function Server:drain()
  call.check(C.panzer_server_drain(self:_open()))
end

---@return boolean
function Server:is_draining()
  return C.panzer_server_is_draining(self._handle)
end

--- Moves a client to another room, with "leaving", "leave" and then "join". A lock or a password does not stop it.
---@param client integer
---@param room string
---@return boolean done False if it has gone, the room is full, or its token forbids it.
---@return string? problem
function Server:change_room(client, room)
  return outcome(C.panzer_server_change_room(self:_flushed(), call.client(client), any_text(room, "the room")))
end

--- The client that has been in a room longest.
---@param room string
---@return integer?
function Server:leader(room)
  return call.nonzero(C.panzer_server_leader(self._handle, any_text(room, "the room")))
end

--- The names of the rooms, in order.
---@return string[]
function Server:rooms()
  local rooms = {}
  for index = 1, self._stats.rooms do
    rooms[index] = call.read_text(function(text, capacity)
      return C.panzer_server_room(self._handle, index - 1, text, capacity)
    end)
  end
  return rooms
end

return Server
