-- Two players join the `panzer new` game, and one sees the other move. Arguments: its header, and an invite.

local panzer = require "panzer"

local header, invite = ...
local schema = panzer.schema(assert(io.open(header)):read("*a"))
local walker, watcher = panzer.connect(invite, schema), panzer.connect(invite, schema)
for _, client in ipairs { walker, watcher } do
  client:on("disconnect", error)
end
walker:on("join", function() walker:spawn("player", { x = 0, vx = 100, name = "Zoë" }) end)

local deadline, farthest = os.time() + 20, 0
while farthest < 100 do
  assert(os.time() < deadline, "nobody was seen to move")
  walker:update()
  watcher:update()
  for _, player in watcher:entities("player") do
    farthest = player.name == "Zoë" and player.x or farthest
  end
end
print("one saw the other move")
