--- The server's side: one match for each room. A window that hosts runs this file, and so does `--serve`.

local Match, physics = require "match", require "physics"

--- Players arrive here, and watch bots while they choose a match.
local LOBBY = "lobby"

---@param server panzer.Server
return function(server)
  ---@type table<string, football.Match>
  local matches = {}
  local free_engine = physics.install(server)

  server:on("room_open", function(room)
    server:set_room(room, room == LOBBY and { listed = false } or { max_clients = Match.SEATS })
    matches[room] = Match.new(server, room)
  end)
  server:on("room_load", function(room, seconds) matches[room] = Match.resume(server, room, seconds) end)
  server:on("room_close", function(room)
    matches[room] = nil
    free_engine(room)
  end)
  server:on("join", function(client, room)
    if room ~= LOBBY then
      matches[room]:seat(client)
    end
  end)
  server:on("leaving", function(client, room) matches[room]:unseat(client) end)
  server:on("join_team", function(wish, client, event)
    local seat = event.room ~= LOBBY and matches[event.room]:seat(client, wish.team)
    return seat and server:reply(event, { seat = seat }) or server:refuse(event, "That team is full.")
  end)
  server:on("goal", function(goal, _, event)
    if not matches[event.room]:score(goal.team) then
      server:drop_event(event)
    end
  end)
  server:every(1 / 60, function()
    for _, match in pairs(matches) do
      match:update()
    end
  end)
end
