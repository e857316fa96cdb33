-- How tanks and shells move. The numbers are the header's, so this agrees with the Rust game.
local panzer = require "panzer"

local motion = {}

---@class tanks.Controls
---@field throttle number From -1, full reverse, to 1
---@field steer number From -1, hard left, to 1
---@field aim number? The angle to turn the turret to
---@field trigger boolean

local LONGEST_STEP = 0.15
local REVERSE_SHARE = 0.7

local function clamp(value, low, high) return math.max(low, math.min(high, value)) end
local function wrap(angle) return (angle + math.pi) % (2 * math.pi) - math.pi end

local function limit(x, y, most)
  local scale = math.min(1, most / math.max(math.sqrt(x * x + y * y), 1e-9))
  return x * scale, y * scale
end

local function keep_apart(x, y, from_x, from_y, gap)
  local distance = math.sqrt((x - from_x) ^ 2 + (y - from_y) ^ 2)
  if distance >= gap then return x, y end
  local away = math.atan2(y - from_y, x - from_x)
  return from_x + math.cos(away) * gap, from_y + math.sin(away) * gap
end

---@param player tanks.Player
---@param controls tanks.Controls
---@param dt number
function motion.drive(player, controls, dt)
  local tank, rules = assert(player.tank), player.rules
  local radius, top_speed = rules.TANK_RADIUS_CM / 100, rules.TANK_SPEED
  dt = clamp(dt, 1e-4, LONGEST_STEP)

  tank.turn_rate = clamp(controls.steer, -1, 1) * math.rad(rules.HULL_DEGREES_PER_S)
  tank.heading = wrap(tank.heading + tank.turn_rate * dt)
  local fastest = math.rad(rules.TURRET_DEGREES_PER_S)
  tank.turret_rate = clamp(wrap((controls.aim or tank.turret) - tank.turret) / dt, -fastest, fastest)
  tank.turret = wrap(tank.turret + tank.turret_rate * dt)

  local wanted, most = clamp(controls.throttle, -REVERSE_SHARE, 1) * top_speed, rules.TANK_ACCELERATION * dt
  player.speed = player.speed + clamp(wanted - player.speed, -most, most)
  local x = tank.x + math.cos(tank.heading) * player.speed * dt
  local y = tank.y + math.sin(tank.heading) * player.speed * dt
  for _, other in pairs(player:enemies()) do
    x, y = keep_apart(x, y, other.x, other.y, 2 * radius)
  end
  -- Even a shove must keep within the schema's @max-speed.
  local dx, dy = limit(x - tank.x, y - tank.y, top_speed * dt)
  x, y = tank.x + dx, tank.y + dy
  for _, box in player.client:entities("cover") do
    local near_x = clamp(x, box.x - box.width / 2, box.x + box.width / 2)
    local near_y = clamp(y, box.y - box.height / 2, box.y + box.height / 2)
    x, y = keep_apart(x, y, near_x, near_y, radius)
  end
  tank.vx, tank.vy = limit((x - tank.x) / dt, (y - tank.y) / dt, top_speed)
  tank.x, tank.y = x, y
end

---Where a shell is once it has flown `distance`.
---@param shell tanks.Shell
---@param distance number
---@return number x, number y
function motion.along(shell, distance)
  return shell.x + math.cos(shell.angle) * distance, shell.y + math.sin(shell.angle) * distance
end

---The part of a shell's path between two distances, for hit tests.
---@param shell tanks.Shell
---@param from number
---@param to number
---@return panzer.Sweep
function motion.stretch(shell, from, to)
  return panzer.sweep({ motion.along(shell, from) }, { motion.along(shell, to) })
end

---How far a shell flies before it meets cover or falls.
---@param shell tanks.Shell
---@param player tanks.Player
---@return number
function motion.reach(shell, player)
  local path, share = motion.stretch(shell, 0, player.rules.SHELL_RANGE), 1
  for _, box in player.client:entities("cover") do
    share = math.min(share, path:hits_box({ box.x, box.y }, { box.width / 2, box.height / 2 }) or 1)
  end
  return share * player.rules.SHELL_RANGE
end

return motion
