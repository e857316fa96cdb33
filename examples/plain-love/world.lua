-- The tanks, as the gateway tells of them. Each assertion is a place where the original game
-- would crash, and the gateway promises that none fails.
local bit = require "bit"
local ffi = require "ffi"

local SHOOT, LEAVE = 1, 7

---@class plain.Tank
---@field name string
---@field colour integer 0xRRGGBB.
---@field hp integer
---@field x number
---@field y number
---@field yaw number
---@field vx number
---@field vy number
---@field turn number
---@field flash number Seconds for which its last shot is still drawn.
---@field x0 number Where it was first seen.
---@field y0 number
---@field moved? boolean

---@class plain.World
---@field id? integer Our own.
---@field tanks table<integer, plain.Tank>
local world = { tanks = {} }

---@param tank plain.Tank
---@param packet any
local function place(tank, packet)
  tank.x, tank.y, tank.yaw = packet.position.x, packet.position.y, packet.orientation.z
  tank.vx, tank.vy, tank.turn = packet.velocity.x, packet.velocity.y, packet.rot_velocity.z
end

---@param packet any
local function create(packet)
  assert(bit.rshift(packet.model, 24) == 1, "a model that does not exist")
  local tank = { name = ffi.string(packet.name), colour = packet.model % 2 ^ 24, hp = packet.hp, flash = 0 }
  place(tank, packet)
  tank.x0, tank.y0 = tank.x, tank.y
  world.tanks[packet.id] = tank
end

---@param kind string
---@param packet any
function world.receive(kind, packet)
  if kind == "whois" then
    world.id = packet.id
    return
  elseif kind == "create" then
    return create(packet)
  end

  local tank = assert(world.tanks[packet.id], "a packet for a tank that has had no create")
  if kind == "name" then
    tank.name = ffi.string(packet.name)
  elseif kind == "update_c" then
    tank.hp = packet.hp
  elseif kind == "update_f" then
    place(tank, packet)
    if not tank.moved and tank.name ~= "" and math.abs(tank.x - tank.x0) + math.abs(tank.y - tank.y0) > 3 then
      tank.moved = true
      print(tank.name .. " moves")
    end
  elseif packet.action == SHOOT then
    tank.flash = 0.15
    print(tank.name .. " shoots")
  elseif packet.action == LEAVE then
    world.tanks[packet.id] = nil
    print(tank.name .. " leaves")
  end
end

---Moves every tank on by its velocity, and returns our own once we have one.
---@param dt number
---@return plain.Tank?
function world.update(dt)
  for _, tank in pairs(world.tanks) do
    tank.x, tank.y, tank.yaw = tank.x + tank.vx * dt, tank.y + tank.vy * dt, tank.yaw + tank.turn * dt
    tank.flash = tank.flash - dt
  end
  return world.id and assert(world.tanks[world.id], "an id with no tank")
end

return world
