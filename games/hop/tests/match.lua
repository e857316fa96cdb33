-- Two scripted players on the far link. From the game's folder: luajit tests/match.lua

package.path = "./?.lua;" .. package.path
local panzer = require "panzer"
local Player, Rules, level = require "client", require "rules", require "level"

local schema = panzer.schema(assert(io.open("hop.h")):read("*a"), "hop.h")
require("blobs").update = function() end
local rules = assert(Rules.host("127.0.0.1:0", schema))
local server = rules.server
local red, blue = Player.join(server:address(), schema, "far"), Player.join(server:address(), schema, "far")

local function play_until(what, done)
  local deadline = server:time() + 40
  while not done() do
    assert(server:time() < deadline, "never: " .. what)
    red:update(0, false)
    blue:update(0, false)
    rules:update(0)
    server:wait()
  end
end

play_until("both play", function() return red.hopper and blue.hopper end)
local truth = server:get(panzer.id(red.hopper))

server:teleport(truth, { x = 100, y = level.FLOOR })
local _, blob = server:spawn("lobby", "blob", { x = 170, y = level.FLOOR })
play_until("a ball pops the blob", function()
  if red.hopper.x == 100 and red.client:get(blob) then
    red:throw()
  end
  return red.hopper.score == 1
end)

local refused = false
blue.client:on("refused", function() refused = true end)
blue.client:spawn("ball", { x = 900, y = 50 })
play_until("a throw from afar is refused", function() return refused end)

local function offset_on(player)
  local left, top = level.place(level.lift, player.client:server_time())
  local seen = player.client:get(panzer.id(truth))
  return seen.x - left, seen.y - top
end

-- This runs in real time, so a busy machine may take more than one try.
local dropped_at, since, along = -math.huge, 0, 0
play_until("both see it keep its place on the lift for two seconds", function()
  local now = server:time()
  for _, player in ipairs { red, blue } do
    local x, y = offset_on(player)
    if math.abs(x - along) > 1 or math.abs(y) > 1 then
      since, along = now, x
    end
  end
  if now > dropped_at + 5 then
    local left, top = level.place(level.lift, now + 0.2)
    server:teleport(truth, { x = left + level.lift.width / 2, y = top - 40 })
    dropped_at, since = now, now
  end
  return now > since + 2
end)

local winner
blue.client:on("victory", function(victory) winner = victory.colour end)
play_until("stars win the round", function()
  if truth.score > 0 then
    server:teleport(truth, panzer.copy(rules.star))
  end
  return winner
end)
assert(winner == truth.colour and truth.score == 0)

print("all passed")
