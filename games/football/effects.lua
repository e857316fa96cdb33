--- Sparks, flames, confetti and a shaking camera. None of it is sent.

local physics, pitch, style = require "physics", require "pitch", require "style"

--- A change of the ball's velocity in one frame that counts as a kick.
local KICK = 170

local effects = { shake = 0, last_scorer = 1 }

---@class football.Particle
---@field x number
---@field y number
---@field vx number
---@field vy number
---@field size number
---@field age number From 0 to 1.
---@field seconds number
---@field colour number[]

---@type football.Particle[]
local particles = {}
local ball_vx, ball_vy = 0, 0

---@param at { x: number, y: number }
---@param kind { colour: number[], speed: number, size: number, seconds: number }
local function scatter(count, at, kind)
  for _ = 1, count do
    local angle, speed = 2 * math.pi * math.random(), kind.speed * math.random()
    particles[#particles + 1] = {
      x = at.x,
      y = at.y,
      vx = speed * math.cos(angle),
      vy = speed * math.sin(angle),
      size = kind.size * (0.5 + math.random()),
      age = 0,
      seconds = kind.seconds * (0.5 + math.random()),
      colour = kind.colour,
    }
  end
end

---@param goal { team: integer, x: number, y: number }
function effects.celebrate(goal)
  scatter(160, goal, { colour = style.TEAMS[goal.team], speed = 1300, size = 5, seconds = 1.5 })
  scatter(60, goal, { colour = style.INK, speed = 900, size = 3, seconds = 1.5 })
  effects.shake, effects.last_scorer = 14, goal.team
end

---@param car panzer.Entity
local function exhaust(car, dt)
  local cos, sin = math.cos(car.heading), math.sin(car.heading)
  local tail = { x = car.x - cos * pitch.CAR_LENGTH / 2, y = car.y - sin * pitch.CAR_LENGTH / 2 }
  local count = math.floor(120 * dt + math.random())
  if physics.is_boosting(car) then
    scatter(count, tail, { colour = style.FLAME, speed = 70, size = 5, seconds = 0.3 })
  end
  if car.recharge > physics.DASH_TICKS - 12 then
    scatter(count, car, { colour = style.TEAMS[pitch.team(car)], speed = 30, size = 11, seconds = 0.25 })
  end
end

---@param scene football.Scene
---@param dt number
function effects.update(scene, dt)
  for index = #particles, 1, -1 do
    local it, drag = particles[index], math.exp(-3 * dt)
    it.x, it.y = it.x + it.vx * dt, it.y + it.vy * dt
    it.vx, it.vy = it.vx * drag, it.vy * drag
    it.age = it.age + dt / it.seconds
    if it.age >= 1 then
      particles[index] = particles[#particles]
      particles[#particles] = nil
    end
  end
  effects.shake = effects.shake * math.exp(-5 * dt)
  for _, car in ipairs(scene.cars) do
    exhaust(car, math.min(dt, 0.1))
  end
  local ball = scene.ball
  if ball then
    local kick = math.sqrt((ball.vx - ball_vx) ^ 2 + (ball.vy - ball_vy) ^ 2)
    if kick > KICK and (ball.vx ~= 0 or ball.vy ~= 0) then
      scatter(math.floor(kick / 60), ball, { colour = style.INK, speed = 380, size = 2, seconds = 0.3 })
    end
    ball_vx, ball_vy = ball.vx, ball.vy
  end
end

function effects.draw()
  for _, it in ipairs(particles) do
    style.paint(it.colour, 0.85 * (1 - it.age))
    love.graphics.circle("fill", it.x, it.y, it.size * (1 - 0.6 * it.age), 8)
  end
end

return effects
