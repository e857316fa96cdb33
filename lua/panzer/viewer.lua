--- What a client and a replay have in common: a view of one room.

local here = (...):match("^(.*[./])")
local Endpoint = require(here .. "endpoint")
local call = require(here .. "call")
local C = call.C

---@class panzer.Viewer: panzer.Endpoint
---@field _lists table
local Viewer = Endpoint._class()

--- A class that has the methods below.
---@nodoc
function Viewer._class()
  local class = setmetatable({}, Viewer)
  class.__index = class
  return class
end

--- The client that has been in its room longest.
---@return integer?
function Viewer:leader()
  return call.nonzero(C.panzer_client_leader(self._handle))
end

local function list_entities(handle, _, kind, ids, capacity)
  return C.panzer_client_entities(handle, kind, ids, capacity)
end

--- The entities in view, smoothed for this frame, one's own included, in the order of their ids.
---@param kind? string Only those of this struct.
---@return fun(list: table, previous: integer): integer, panzer.Entity
---@return table
---@return integer
function Viewer:entities(kind)
  return self:_iterate(self._lists, list_entities, nil, kind)
end

--- Chooses how entities of a kind are drawn.
---@param kind string
---@param mode "extrapolated"|"interpolated"|"adaptive"|"classic"
---@param delay? number For "interpolated", in seconds: 0.1 by default.
function Viewer:set_smoothing(kind, mode, delay)
  delay = call.expect(delay or (mode == "interpolated" and 0.1 or 0), "number", "the delay")
  kind, mode = call.text(kind, "the kind"), call.text(mode, "the mode")
  call.check(C.panzer_client_set_smoothing(self:_open(), kind, mode, delay))
end

--- The room that it is in.
---@return string?
function Viewer:room()
  return call.read_text(function(text, capacity) return C.panzer_client_room(self._handle, text, capacity) end)
end

--- The server's time in this frame, in seconds. It is 0 before the join.
---@return number
function Viewer:server_time()
  return C.panzer_client_server_time(self._handle)
end

return Viewer
