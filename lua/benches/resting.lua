-- An update beside entities that the game holds and does not touch.
-- From the checkout: cargo build --release -p panzer-ffi && luajit lua/benches/resting.lua

package.path = "lua/?.lua;lua/?/init.lua;" .. package.path
local panzer = require "panzer"

local FRAMES = 600
local schema = panzer.schema(assert(io.open("crates/sim/benches/scale.h")):read("*a"))

for _, count in ipairs { 10000, 100000 } do
  local network = panzer.network()
  local server = assert(panzer.bind("127.0.0.1:0", schema, { network = network, view_radius = 100 }))
  for index = 1, count do
    server:spawn("lobby", "thing", { x = index % 100 * 20, y = index / 5 })
  end
  local spent = 0
  for frame = -60, FRAMES do
    network:advance(1 / 60)
    local began = os.clock()
    server:update()
    spent = frame > 0 and spent + os.clock() - began or 0
  end
  print(("%d entities: %.4f ms"):format(count, 1000 * spent / FRAMES))
  server:close()
end
