--- A server's calls that save, load and record a room.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")
local C, any_text = call.C, call.any_text

---@class panzer.LoadOptions
---@field renumber? boolean Gives every entity a new id. Riders keep their parents, but no other field changes.

---@class panzer.Server
local Server = {}

--- All that a room holds, with its secrets, as bytes for `load`.
---@param room string
---@return string? save Nil if the room is not open.
---@return string? problem
function Server:save(room, ...)
  if select("#", ...) > 0 then
    call.raise("`save` takes only a room, and returns bytes for you to write")
  end
  return call.read_bytes(C.panzer_server_save(self:_flushed(), any_text(room, "the room")))
end

local function list_old_ids(map, _, _, ids, capacity)
  return C.panzer_id_map_old_ids(map, ids, capacity)
end

local function read_new_ids(map)
  local new_ids = {}
  for _, old in ipairs(call.read_ids({}, list_old_ids, map)) do
    new_ids[old] = tonumber(C.panzer_id_map_get(map, old))
  end
  C.panzer_id_map_free(map)
  return new_ids
end

--- Fills a room that is new or has no entities from a save, or from the end of a recording, with the same ids.
--- "room_load" follows. It changes nothing if the file is damaged, has data that the schema has no place for, or has
--- an id that is in use.
---@param room string
---@param save string
---@param options? panzer.LoadOptions|integer The size that `love.filesystem.read` adds is ignored.
---@return boolean done
---@return string|table<integer, integer>|nil detail Why not, or with `renumber` the new id of each old one.
function Server:load(room, save, options)
  if type(save) ~= "string" then
    call.raise("`load` needs the bytes of a save, not %s: is the file there?", type(save))
  end
  local chosen = call.expect(type(options) ~= "number" and options or {}, "table", "the options")
  for name in pairs(chosen) do
    if name ~= "renumber" then
      call.raise("`load` has no option `%s`%s", name, call.hint(name, { renumber = true }))
    end
  end
  local handle = self:_flushed()
  local is_done, new_ids
  room = any_text(room, "the room")
  if chosen.renumber then
    local map = C.panzer_server_load_renumbered(handle, room, save, #save)
    is_done = map ~= nil
    new_ids = is_done and read_new_ids(map) or nil
  else
    is_done = C.panzer_server_load(handle, room, save, #save) == C.PANZER_OK
  end
  self._cache:invalidate()
  return is_done, not is_done and call.last_error() or new_ids
end

--- Records a room for `panzer.replay`, until the room closes or is recorded to another file.
---@param room string
---@param path string A path of the system's, and not one of `love.filesystem`'s.
---@return boolean done False if the room is not open, or the file cannot be written or has anything in it.
---@return string? problem
function Server:record(room, path)
  local status = C.panzer_server_record(self:_flushed(), any_text(room, "the room"), call.text(path, "the path"))
  return status == C.PANZER_OK, status ~= C.PANZER_OK and call.last_error() or nil
end

return Server
