-- How long a minute of a four-player match takes to play. From the game's folder: luajit tests/minute.lua

local rig = dofile("tests/rig.lua").new(4)
rig:start "round 1"
local began = os.clock()
rig:play(60, function(player)
  if math.random() < 0.01 then
    player:throw()
  end
  return math.floor(rig.frames / 50 + player.hopper.colour) % 3 - 1
end)
print(("%.2f s"):format(os.clock() - began))
