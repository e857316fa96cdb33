-- A client's frame among 100 simulated jumpers on the far link, as in crates/sim/benches/jumpers.rs.
-- From the checkout: cargo build --release -p panzer-ffi && luajit lua/benches/jumpers.lua

package.path = "lua/?.lua;lua/?/init.lua;" .. package.path
local panzer = require "panzer"

local WARM_UP, SECONDS = 3, 10
local RUNS = { -1, -1, 0, 1, 1 }

---@type panzer.Step
local function hop(it, dt)
  it.vx = it.vx + math.max(-60 * dt, math.min(7 * it.run - it.vx, 60 * dt))
  it.vy = it.jump and it.grounded and 11 or it.vy - 30 * dt
  it.x, it.y = math.max(0, math.min(it.x + it.vx * dt, 30)), math.max(it.y + it.vy * dt, 0)
  it.grounded = it.y == 0
  it.vy = it.grounded and 0 or it.vy
end

local schema = panzer.schema(assert(io.open("crates/sim/src/yardstick/simulated.h")):read("*a"))
local server = assert(panzer.bind("127.0.0.1:0", schema))
local client = panzer.connect(server:address(), schema, { link = "far" })
server:simulate("jumper", hop)
client:simulate("jumper", hop)
for _ = 1, 100 do
  server:spawn("lobby", "jumper")
end

local frames, spent, seen = 0, 0, 0
for frame = 1, 60 * (WARM_UP + SECONDS) do
  repeat
    server:wait()
    server:update()
  until server:time() >= frame / 60
  for _, it in server:entities("lobby", "jumper") do
    it.run = math.random() < 1 / 36 and RUNS[math.random(#RUNS)] or it.run
    if math.random() < 1 / 30 then
      it.jump = math.random() < 0.4
    end
  end
  local began = os.clock()
  client:update()
  seen = 0
  for _, it in client:entities("jumper") do
    seen = seen + (it.y > -1 and 1 or 0)
  end
  if frame > 60 * WARM_UP then
    frames, spent = frames + 1, spent + os.clock() - began
  end
end
local each = spent / frames
print(("%d jumpers: %.2f ms, or %.1f%% of a frame at 60 fps"):format(seen, 1000 * each, 100 * 60 * each))
