-- A client's frame on the far link, among bodies that one function steps together. A correction replays them all.
-- From the checkout: cargo build --release -p panzer-ffi && luajit lua/benches/bodies.lua

package.path = "lua/?.lua;lua/?/init.lua;" .. package.path
local panzer = require "panzer"

local WARM_UP, SECONDS, PLAYERS = 3, 10, 4

local schema = panzer.schema [[
  // @entity @server @simulated 60 @authoritative
  typedef struct {
    float x, y;     // @position @step 0.01
    float vx, vy;   // @velocity x @step 0.01
    float angle;    // @angle
    float spin;     // @velocity angle
    int8_t thrust;  // @input @range -1 1
  } body;
]]

--- It is as cheap as a function can be that keeps every body moving, and has each depend on every player. So the time
--- is Panzer's own.
---@type panzer.WorldStep
local function step(world, dt)
  local wind = 0
  for _, it in world:entities() do
    wind = wind + it.thrust
    it.vx, it.vy = it.vx + (wind - it.x - 0.1 * it.vx) * dt, it.vy - it.y * dt
    it.x, it.y, it.angle = it.x + it.vx * dt, it.y + it.vy * dt, it.angle + it.spin * dt
  end
end

---@param count integer
local function measure(count)
  local net, clients, bodies, ticks = panzer.network(1), {}, {}, 0
  local server = assert(panzer.bind("127.0.0.1:2809", schema, { network = net, budget_bytes_per_s = 1e6 }))
  server:simulate({ "body" }, step)
  for index = 1, count do
    bodies[index] = select(2, server:spawn("lobby", "body", { x = 20 * math.random(), vy = 5, spin = 1 }))
  end
  server:on("join", function(client) server:transfer(bodies[client], client) end)
  for index = 1, PLAYERS do
    clients[index] = panzer.connect(server:address(), schema, { network = net, link = "far" })
    clients[index]:simulate({ "body" }, function(world, dt, tick)
      ticks = ticks + 1
      step(world, dt, tick)
    end)
  end

  local frames, spent = 0, 0
  for frame = -60 * WARM_UP, 60 * SECONDS do
    net:advance(1 / 60)
    server:update()
    for _, client in ipairs(clients) do
      if frame > 0 and math.random() < 1 / 20 then
        client:get(bodies[client:id()]).thrust = math.random(-1, 1)
      end
      local began, sum = os.clock(), 0
      client:update()
      for _, it in client:entities("body") do
        sum = sum + it.x
      end
      frames, spent = frames + 1, spent + os.clock() - began
    end
    if frame == 0 then
      frames, spent, ticks = 0, 0, 0
    end
  end
  local each = spent / frames
  print(("%d bodies: %.1f ticks and %.2f ms in a frame, or %.1f%% of one at 60 fps; %.0f B/s"):format(
    count, ticks / frames, 1000 * each, 100 * 60 * each, clients[1]:stats().down_bytes_per_s))
end

measure(50)
measure(500)
