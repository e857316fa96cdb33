--- A host's saved match and its recordings, in LÖVE's save directory.

local SAVE, RECORDINGS, MOST_RECORDINGS = "saved match", "recordings", 3

local archive = {}
local rooms_loaded = 0

--- The names of the recordings, newest first.
---@return string[]
function archive.recordings()
  local names = love.filesystem.getDirectoryItems(RECORDINGS)
  table.sort(names, function(a, b) return a > b end)
  return names
end

---@param name string
---@return string?
function archive.read_recording(name)
  return (love.filesystem.read(RECORDINGS .. "/" .. name))
end

--- Records each match from now on, and keeps the newest.
---@param server panzer.Server
function archive.record_matches(server)
  love.filesystem.createDirectory(RECORDINGS)
  local function record(room)
    local name = os.date("%Y-%m-%d %H.%M.%S")
    local path = ("%s/%s/%s"):format(love.filesystem.getSaveDirectory(), RECORDINGS, name)
    if room ~= "lobby" and server:record(room, path) then
      local names = archive.recordings()
      for index = MOST_RECORDINGS + 1, #names do
        love.filesystem.remove(RECORDINGS .. "/" .. names[index])
      end
    end
  end
  server:on("room_open", record)
  server:on("room_load", record)
end

---@param server panzer.Server
---@param room string
---@return boolean done
---@return string? problem
function archive.save_match(server, room)
  local save, problem = server:save(room)
  if not save then
    return false, problem
  end
  return love.filesystem.write(SAVE, save)
end

---@return boolean
function archive.has_saved_match()
  return love.filesystem.getInfo(SAVE) ~= nil
end

--- Opens a save as a new match, and moves a client into it. Bots take over from the players that it had.
---@param server panzer.Server
---@param client integer
---@param save? string By default, the saved match.
---@return boolean done
---@return string? problem
function archive.play_on(server, client, save)
  rooms_loaded = rooms_loaded + 1
  local room = "saved " .. rooms_loaded
  local is_loaded, problem = server:load(room, save or love.filesystem.read(SAVE) or "", { renumber = true })
  if not is_loaded then
    return false, tostring(problem)
  end
  for _, absent in ipairs(server:clients(room)) do
    server:kick(absent, "The match goes on without you.")
  end
  return server:change_room(client, room)
end

return archive
