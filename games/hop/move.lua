--- How everything moves. Clients and the rules run the same functions.

local level = require "level"

local move = { RADIUS = 14, BALL_RADIUS = 6, CRATE_RADIUS = 11, THROW = { x = 520, y = -130 } }

local GRAVITY, SPEED, ACCELERATION, JUMP = 1900, 270, 2400, 690
--- Letting go of the key ends a jump early, by this much more gravity.
local CUT = 2.4
local BOUNCE = 0.7

--- A hopper, or a blob.
---@type panzer.Step
function move.walker(it, dt, tick)
  if it.dazed > 0 then
    it.dazed = it.dazed - 1
  else
    local most = ACCELERATION * dt
    it.vx = it.vx + math.max(-most, math.min(it.run * SPEED - it.vx, most))
    it.vy = it.jump and it.grounded and -JUMP or it.vy
    it.facing = it.run > 0 and 1 or it.run < 0 and -1 or it.facing
  end
  local is_cut = it.vy < 0 and not it.jump and it.dazed == 0
  it.vy = it.vy + GRAVITY * (is_cut and CUT or 1) * dt
  it.grounded = level.carry(it, move.RADIUS, dt, tick.time)
  it.vy = it.grounded and 0 or it.vy
end

---@type panzer.Step
function move.ball(it, dt, tick)
  it.vy = it.vy + GRAVITY / 2 * dt
  if level.carry(it, move.BALL_RADIUS, dt, tick.time) then
    it.vy = -BOUNCE * it.vy
  end
  if it.x <= move.BALL_RADIUS or it.x >= level.WIDTH - move.BALL_RADIUS then
    it.vx = -it.vx
  end
end

--- One that is carried just rides.
---@type panzer.Step
function move.crate(it, dt, tick)
  if it.on == 0 then
    it.vy = it.vy + GRAVITY * dt
    if level.carry(it, move.CRATE_RADIUS, dt, tick.time) then
      it.vx, it.vy = 0, 0
    end
  end
end

--- Whether two bodies are within `reach` of each other.
---@param a { x: number, y: number }
---@param b { x: number, y: number }
---@param reach number
---@return boolean
function move.near(a, b, reach)
  return (a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 <= reach ^ 2
end

--- Whether a ball touches a walker, whose middle is above its feet.
---@param ball { x: number, y: number }
---@param walker { x: number, y: number }
---@param slack number
---@return boolean
function move.hits(ball, walker, slack)
  local reach = move.RADIUS + move.BALL_RADIUS + slack
  return math.abs(ball.x - walker.x) <= reach and math.abs(ball.y - move.BALL_RADIUS - walker.y + move.RADIUS) <= reach
end

---@param endpoint panzer.Endpoint
function move.install(endpoint)
  endpoint:simulate("hopper", move.walker)
  endpoint:simulate("blob", move.walker)
  endpoint:simulate("ball", move.ball)
  endpoint:simulate("crate", move.crate)
end

return move
