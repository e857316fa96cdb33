--- The server's side: one match for each room. A window that hosts runs this file, and so does `--serve`.

local Match, physics = require "match", require "physics"

---@param server panzer.Server
return function(server)
  ---@type table<string, football.Match>
  local matches = {}
  local free_engine = physics.install(server)

  server:on("room_open", function(room) matches[room] = Match.new(server, room) end)
  server:on("room_close", function(room)
    matches[room] = nil
    free_engine(room)
  end)
  server:on("join", function(client, room) matches[room]:seat(client) end)
  server:on("leaving", function(client, room) matches[room]:unseat(client) end)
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
