-- The server's side of the game. A window that hosts runs this file, and so does
-- `panzer serve game.h --rules rules.lua`.

local ROOM, REACH = "lobby", 26

local function somewhere()
  return { x = math.random(40, 600), y = math.random(60, 420) }
end

---@param server panzer.Server
return function(server)
  local coin = server:spawn(ROOM, "coin", somewhere())

  server:every(1 / 30, function()
    for _, player in server:entities(ROOM, "player") do
      if (player.x - coin.x) ^ 2 + (player.y - coin.y) ^ 2 < REACH ^ 2 then
        player.score = player.score + 1
        server:teleport(coin, somewhere())
      end
    end
  end)
end
