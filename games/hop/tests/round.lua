-- A whole round, from the lobby to the start of the next, by what players can do alone.
-- From the game's folder: luajit tests/round.lua [ADDRESS]. With no address, it hosts.

local Rig = dofile "tests/rig.lua"
local panzer, level = require "panzer", require "level"

local rig = Rig.new(2, arg[1])

--- Fetches the nearest crate that is free, and pelts whatever is in the way.
local function fetch(player)
  local me, goal, least = player.hopper, level.depot.x, math.huge
  for id, crate in player.client:entities("crate") do
    if not (player.crate or player.client:owner(id)) and math.abs(crate.x - me.x) < least then
      goal, least = crate.x, math.abs(crate.x - me.x)
    end
  end
  if least < 30 then
    player:grab()
  end
  for _, blob in player.client:entities("blob") do
    if math.abs(blob.y - me.y) < 30 and math.abs(blob.x - me.x - 100 * me.facing) < 100 then
      player:throw()
    end
  end
  return math.abs(goal - me.x) < 10 and 0 or goal < me.x and -1 or 1
end

rig:start "round 1"
local red, blue = rig[1], rig[2]
rig:play_until("a crate gives an item", function() return red.hopper.items[1] end, fetch)
rig:play(0.5)
assert(#blue.client:get(panzer.id(red.hopper)).items == 0, "a rival sees the inventory")
local held = #red.hopper.items
red:use()
rig:play_until("the item is used", function() return #red.hopper.items < held end)

local winner
blue.client:on("victory", function(victory) winner = victory.colour end)
rig:play_until("someone wins", function() return winner end, fetch)
local best = red.hopper.colour == winner and red or blue
rig:play_until("it sees its score", function() return best.hopper.score >= rig.schema.constants.WINNING_SCORE end)

rig:start "round 2"
for _, player in ipairs(rig) do
  assert(player.hopper.score == 0 and #player.hopper.items == 0 and not player.crate)
  player.client:close()
end
print("all passed")
