-- Throws, crates and the lift, on the far link. From the game's folder: luajit tests/match.lua

local Rig = dofile "tests/rig.lua"
local panzer, level, move = require "panzer", require "level", require "move"

require("blobs").update = function() end
local rig = Rig.new(2)
rig:start "round 1"
local server, red, blue = rig.server, rig[1], rig[2]
local truth = server:get(panzer.id(red.hopper))

local function place(hopper, x)
  server:teleport(panzer.id(hopper), { x = x, y = level.FLOOR })
  rig:play(1)
end

place(blue.hopper, 200) -- Whoever came first starts where the ball is about to fly.
place(truth, 300)
server:spawn("round 1", "blob", { x = 370, y = level.FLOOR })
rig:play(1)
red:throw()
rig:play(1)
assert(red.hopper.score == 1, "a ball should pop the blob")

local refusals = 0
blue.client:on("refused", function() refusals = refusals + 1 end)
blue.client:spawn("ball", { x = 900, y = 50 })
local id, crate = server:entities("round 1", "crate")(select(2, server:entities("round 1", "crate")))
place(blue.hopper, crate.x + 250)
blue.client:take(id)
rig:play(1)
assert(refusals == 2 and not blue.crate, "a throw and a take from afar should be refused")

place(truth, crate.x)
place(blue.hopper, crate.x)
red:grab()
rig:play(1 / 30)
blue:grab()
rig:play(1)
assert(red.crate and not blue.crate and refusals == 3, "the first to grab a crate should have it")
rig:play(0.5, function(player)
  local seen, carrier = player.client:get(id), player.client:get(panzer.id(truth))
  assert(math.abs(seen.x - carrier.x) < 1 and math.abs(seen.y + 2 * move.RADIUS - carrier.y) < 1, "it should ride")
  return player == red and 1 or 0
end)
rig:play(1)
red:grab()
rig:play(2)
for _, seen in ipairs { crate, red.client:get(id), blue.client:get(id) } do
  assert(seen.y == level.FLOOR and seen.x > truth.x + 50 and math.abs(seen.x - crate.x) < 1, "a toss should land")
end

local left, top = level.place(level.lift, server:time() + 0.2)
server:teleport(truth, { x = left + level.lift.width / 2, y = top - 40 })
rig:play(1)
local along = {}
rig:play(3, function(player)
  left, top = level.place(level.lift, player.client:server_time())
  local seen = player.client:get(panzer.id(truth))
  along[player] = along[player] or seen.x - left
  assert(math.abs(seen.x - left - along[player]) < 1 and math.abs(seen.y - top) < 1, "it should keep its place")
end)

place(blue.hopper, crate.x)
blue:grab()
rig:play(1)
blue.client:leave()
rig:play(2)
local seen = red.client:get(id)
assert(not red.client:owner(id) and seen.on == 0 and seen.y == level.FLOOR, "a leaver's crate should drop")

print("all passed")
