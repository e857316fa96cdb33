--- A bot writes a car's inputs. Of each team, the better placed attacks and the other guards the goal.

local pitch = require "pitch"

--- It looks again this often, as a person might.
local REACTION = 0.09
--- It backs away for a while once it has been stuck for this long.
local STUCK_AFTER, BACKING = 0.6, 0.45

---@class football.Bot
---@field private next_look number
---@field private moved_at number When it was last seen to move.
local Bot = {}
Bot.__index = Bot

---@return football.Bot
function Bot.new()
  return setmetatable({ next_look = 0, moved_at = math.huge }, Bot)
end

local function length(x, y)
  return math.sqrt(x * x + y * y)
end

local function clamp(value, most)
  return math.max(-most, math.min(value, most))
end

--- How far a car has to go to play the ball. Being on the wrong side of it counts extra.
local function effort(car, ball)
  local is_past_it = (car.x - ball.x) * pitch.direction(pitch.team(car)) > 0
  return length(ball.x - car.x, ball.y - car.y) + (is_past_it and 220 or 0)
end

local function is_attacker(car, cars, ball)
  for _, other in ipairs(cars) do
    if other ~= car and pitch.team(other) == pitch.team(car) and effort(other, ball) < effort(car, ball) then
      return false
    end
  end
  return true
end

--- Where to drive in order to hit the ball at the goal, and whether the car is lined up for that.
local function approach(car, ball)
  local direction = pitch.direction(pitch.team(car))
  local lead = math.min(length(ball.x - car.x, ball.y - car.y) / 700, 0.5)
  local x, y = clamp(ball.x + ball.vx * lead, pitch.HALF_LENGTH), clamp(ball.y + ball.vy * lead, pitch.HALF_WIDTH)
  local aim = math.atan2(-y, direction * (pitch.HALF_LENGTH + 40) - x)
  local cos, sin = math.cos(aim), math.sin(aim)
  local behind, beside = (x - car.x) * cos + (y - car.y) * sin, (car.y - y) * cos - (car.x - x) * sin
  local back = math.min(12 + 0.6 * math.abs(beside), 90)
  -- From the wrong side it goes round the ball, so as not to score an own goal.
  local round = behind < 10 and (beside < 0 and -55 or 55) or 0
  return x - back * cos - round * sin, y - back * sin + round * cos, behind > 0 and math.abs(beside) < 0.5 * behind
end

--- Writes a car's inputs.
---@param car panzer.Entity
---@param cars panzer.Entity[]
---@param ball panzer.Entity
---@param now number
function Bot:drive(car, cars, ball, now)
  if now < self.next_look then
    return
  end
  self.next_look = now + REACTION * (0.5 + math.random())
  local x, y, is_lined_up = approach(car, ball)
  local attacks = is_attacker(car, cars, ball)
  if not attacks then
    local goal_line = -pitch.direction(pitch.team(car)) * pitch.HALF_LENGTH
    x, y, is_lined_up = goal_line + 0.3 * (ball.x - goal_line), 0.4 * ball.y, false
  end
  x, y = clamp(x, pitch.HALF_LENGTH - 15), clamp(y, pitch.HALF_WIDTH - 15)
  local distance = length(x - car.x, y - car.y)
  local is_waiting = not attacks and distance < 60
  if is_waiting then
    x, y = ball.x, ball.y
  end
  local turn = (math.atan2(y - car.y, x - car.x) - car.heading - 0.09 * car.spin + math.pi) % (2 * math.pi) - math.pi

  if length(car.vx, car.vy) > 45 or car.held > 0 or is_waiting or now > self.moved_at + STUCK_AFTER + BACKING then
    self.moved_at = now
  end
  local is_backing = now > self.moved_at + STUCK_AFTER
  local steer = math.abs(turn) < 0.17 and 0 or turn > 0 and 1 or -1
  car.steer = is_backing and -steer or steer
  car.gas = is_backing and -1 or (is_waiting or math.abs(turn) > (distance < 110 and 0.9 or 1.7)) and 0 or 1
  car.boost = car.gas > 0 and math.abs(turn) < 0.3 and distance > 210
  car.dash = is_lined_up and math.abs(turn) < 0.3 and distance < 85 and math.random() < 0.5
  if is_backing then
    self.next_look = self.moved_at + STUCK_AFTER + BACKING
  end
end

return Bot
