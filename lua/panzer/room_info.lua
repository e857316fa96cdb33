--- What a room is like, from the library's copy of its facts.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local C = call.C

---@class panzer.RoomInfo
---@field name string
---@field clients integer
---@field max_clients integer?
---@field locked boolean
---@field has_password boolean
---@field info table<string, string> It may hold a player's text.

--- Reads the facts, and frees them.
---@param name string
---@param facts ffi.cdata*
---@return panzer.RoomInfo
return function(name, facts)
  local info, index = {}, 0
  while C.panzer_room_info_key(facts, index) ~= nil do
    local key = ffi.string(C.panzer_room_info_key(facts, index))
    info[key], index = ffi.string(C.panzer_room_info(facts, key)), index + 1
  end
  local room = {
    name = name,
    clients = C.panzer_room_number(facts, "clients"),
    max_clients = call.nonzero(C.panzer_room_number(facts, "max_clients")),
    locked = C.panzer_room_number(facts, "locked") == 1,
    has_password = C.panzer_room_number(facts, "has_password") == 1,
    info = info,
  }
  C.panzer_room_free(facts)
  return room
end
