-- Run `luajit test.lua` in this folder. It plays on a virtual network: no socket, no waiting, and
-- the same run every time.

package.path = "./?.lua;./?/init.lua;" .. package.path
local panzer = require "panzer"

local schema = panzer.schema(assert(io.open("game.h", "rb")):read("*a"), "game.h")
local net = panzer.network(1)
local server = assert(panzer.bind("127.0.0.1:2809", schema, { network = net }))
require "rules"(server)
local alice = panzer.connect(server:address(), schema, { network = net, link = "far" })
local bob = panzer.connect(server:address(), schema, { network = net, link = "bad" })

---@param seconds number
local function play(seconds)
  for _ = 1, seconds * 60 do
    net:advance(1 / 60)
    alice:update()
    bob:update()
    server:update()
  end
end

play(5)
local me, id = alice:spawn("player", { x = -100, name = "Alice" })
for _, coin in alice:entities("coin") do
  me.x, me.y = coin.x, coin.y
end
play(3)

assert(me.score >= 1, "Alice should score for the coin")
assert(bob:get(id).score == me.score, "Bob should see her score")
print("all passed")
