--- The server's side: who is in which room, and when a round starts and ends. A window that hosts
--- runs this file, and so does `panzer serve hop.h --rules rules.lua`.

local Arena, move = require "arena", require "move"

local LOBBY, MOST_PLAYERS, APPLAUSE_SECONDS = "lobby", 8, 3

---@param server panzer.Server
return function(server)
  ---@type table<string, hop.Arena>
  local arenas, rounds = {}, 0

  ---@param client integer
  ---@return hop.Arena
  local function arena_of(client)
    return arenas[server:client(client).room]
  end

  ---@param from string
  ---@param to string
  local function move_all(from, to)
    for _, client in ipairs(server:clients(from)) do
      server:change_room(client, to)
    end
  end

  move.install(server)
  server:on("room_open", function(room) arenas[room] = Arena.new(server, room, room ~= LOBBY) end)
  server:on("room_close", function(room) arenas[room] = nil end)
  server:on("join", function(client, room)
    if #server:clients(room) > MOST_PLAYERS then
      server:kick(client, "this game is full")
    else
      arenas[room]:deploy(client)
    end
  end)
  server:on("leave", function(client, room) arenas[room]:forget(client) end)
  server:on("spawn", function(id, _, _, owner) arena_of(owner):check_throw(id, owner) end)
  server:on("claim", function(claim, sender, event) arena_of(sender):check_claim(claim, sender, event) end)
  server:on("take", function(id, client) return arena_of(client):may_take(id, client) end)
  server:on("use", function(use, sender) arena_of(sender):use(use.item, sender) end)

  server:every(1 / 60, function(dt)
    for _, room in ipairs(server:rooms()) do
      local arena = arenas[room]
      arena:update(dt)
      if room == LOBBY and arena:is_ready() then
        rounds = rounds + 1
        move_all(LOBBY, "round " .. rounds)
      elseif arena.won_at and server:time() > arena.won_at + APPLAUSE_SECONDS then
        move_all(room, LOBBY)
      end
    end
  end)
end
