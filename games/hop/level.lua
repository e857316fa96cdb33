--- The map. The lift's place follows from the server's time, so every end knows it at every tick.

local level = { WIDTH = 960, HEIGHT = 540, FLOOR = 500 }

---@class hop.Platform
---@field x number Its left end.
---@field y number Its top.
---@field width number
---@field swing_x? number How far it moves each way.
---@field swing_y? number

local LIFT_PERIOD = 7
--- Feet this far under a top still stand on it: positions are rounded on the wire.
local SLACK = 1
--- What stands on a platform follows it down this far in a tick.
local GRIP = 4

level.depot = { x = level.WIDTH / 2, y = level.FLOOR }
level.lift = { x = 420, y = 300, width = 120, swing_x = 130, swing_y = 140 }

---@type hop.Platform[] Each can be jumped through from below.
level.platforms = {
  level.lift,
  { x = 0, y = 400, width = 190 },
  { x = 770, y = 400, width = 190 },
  { x = 100, y = 300, width = 140 },
  { x = 720, y = 300, width = 140 },
  { x = 0, y = 200, width = 130 },
  { x = 830, y = 200, width = 130 },
  { x = 250, y = 110, width = 130 },
  { x = 640, y = 90, width = 130 },
}

--- The left end and the top of a platform at a time.
---@param platform hop.Platform
---@param time number
---@return number x
---@return number y
function level.place(platform, time)
  if not platform.swing_x then
    return platform.x, platform.y
  end
  local angle = 2 * math.pi * time / LIFT_PERIOD
  return platform.x + platform.swing_x * math.sin(angle), platform.y + platform.swing_y * math.cos(angle)
end

--- Moves a body by its velocity for a tick, with whatever it stands on. Returns whether it has landed.
---@param body { x: number, y: number, vx: number, vy: number }
---@param radius number
---@param dt number
---@param time number
---@return boolean
function level.carry(body, radius, dt, time)
  local x, y, landed = body.x + body.vx * dt, body.y + body.vy * dt, false
  for _, platform in ipairs(level.platforms) do
    local was_x, was_y = level.place(platform, time)
    local left, top = level.place(platform, time + dt)
    local stood = math.abs(body.y - was_y) <= SLACK
    local reaches = body.y <= was_y + SLACK and y >= top - (stood and GRIP or 0)
    if body.vy >= 0 and reaches and x + radius > left and x - radius < left + platform.width then
      x, y, landed = stood and x + left - was_x or x, top, true
    end
  end
  body.x, body.y = math.max(radius, math.min(x, level.WIDTH - radius)), math.min(y, level.FLOOR)
  return landed or y >= level.FLOOR
end

return level
