-- A plain client: stock LÖVE, and no library of Panzer's. Arrows drive and space shoots.
--
--   panzer serve --plain 2808 --bots 5
--   love examples/plain-love [ADDRESS [NAME [--headless]]]
local bit = require "bit"
local enet = require "enet"
local packets = require "packets"
local world = require "world"

local SPEED, TURN_RATE, PIXELS_PER_METRE = 10, 1.5, 4
local UPDATE_PERIOD, RELOAD = 1 / 20, 1

local host, server, name
local update_in, reload_in = 0, 0

function love.load(args)
  io.stdout:setvbuf("line")
  name = (args[2] or "Plain"):sub(1, 63)
  host = assert(enet.host_create())
  server = host:connect(args[1] or "127.0.0.1:2808")
end

local function receive()
  for event in function() return host:service() end do
    if event.type == "connect" then
      server:send(packets.encode("name", { name = name }))
    elseif event.type == "receive" then
      world.receive(packets.decode(event.data))
    else
      print("disconnected")
      love.event.quit()
    end
  end
end

---1 while a key is held. With no keyboard, we circle to the left and keep shooting.
---@param key string
local function held(key)
  if not love.keyboard then return (key == "down" or key == "right") and 0 or 1 end
  return love.keyboard.isDown(key) and 1 or 0
end

---@param me plain.Tank
---@param dt number
local function drive(me, dt)
  local speed = SPEED * (held("up") - held("down"))
  me.name, me.turn = name, TURN_RATE * (held("left") - held("right"))
  me.vx, me.vy = -math.sin(me.yaw) * speed, math.cos(me.yaw) * speed

  update_in, reload_in = update_in - dt, reload_in - dt
  if update_in <= 0 then
    update_in = update_in % UPDATE_PERIOD
    server:send(packets.encode("update_f", {
      position = { me.x, me.y }, orientation = { z = me.yaw },
      velocity = { me.vx, me.vy }, rot_velocity = { z = me.turn },
    }))
  end
  if reload_in <= 0 and held("space") == 1 then
    reload_in = RELOAD
    server:send(packets.encode("action", { action = 1 }))
  end
end

function love.update(dt)
  receive()
  local me = world.update(dt)
  if me then drive(me, dt) end
  host:flush()
end

---@param tank plain.Tank
local function draw(tank)
  local g, colour = love.graphics, tank.colour
  g.push()
  g.translate(tank.x * PIXELS_PER_METRE, -tank.y * PIXELS_PER_METRE)
  g.setColor(bit.rshift(colour, 16) / 255, bit.rshift(colour, 8) % 256 / 255, colour % 256 / 255)
  g.printf(tank.name .. " " .. tank.hp, -100, 18, 200, "center")
  g.rotate(-tank.yaw)
  g.rectangle("line", -8, -11, 16, 22)
  g.line(0, 0, 0, tank.flash > 0 and -200 or -18)
  g.pop()
end

function love.draw()
  local me, width, height = world.tanks[world.id], love.graphics.getDimensions()
  if not me then return love.graphics.print("Connecting...", 10, 10) end
  love.graphics.translate(width / 2 - me.x * PIXELS_PER_METRE, height / 2 + me.y * PIXELS_PER_METRE)
  for _, tank in pairs(world.tanks) do draw(tank) end
end

function love.quit()
  server:disconnect_now()
end
