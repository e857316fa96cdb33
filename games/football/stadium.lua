--- Drawing the pitch, the cars and the ball.

local effects, pitch, style = require "effects", require "pitch", require "style"

local graphics, paint = love.graphics, style.paint
local GRASS, STRIPES = { 0.14, 0.42, 0.22 }, 12
local FIELD, WALL = pitch.outline(false), pitch.outline(true)

local stadium = {}

--- Draws the half that a team defends.
---@param team integer
local function draw_end(team)
  local colour, line, post = style.TEAMS[team], pitch.HALF_LENGTH, pitch.GOAL_HALF_WIDTH
  graphics.push()
  graphics.scale(-pitch.direction(team), 1)
  paint(colour, 0.13)
  graphics.rectangle("fill", line - 150, -170, 150, 340)
  paint(style.INK, 0.5)
  graphics.setLineWidth(3)
  graphics.line(line, -170, line - 150, -170, line - 150, 170, line, 170)
  graphics.arc("line", "open", line - 110, 0, 80, 2 * math.pi / 3, 4 * math.pi / 3, 24)
  paint(colour, 1, 0.3)
  graphics.rectangle("fill", line, -post, pitch.GOAL_DEPTH, 2 * post)
  paint(colour, 0.5)
  graphics.setLineWidth(1)
  for x = line, line + pitch.GOAL_DEPTH, 12 do
    graphics.line(x, -post, x, post)
  end
  for y = -post, post, 12 do
    graphics.line(line, y, line + pitch.GOAL_DEPTH, y)
  end
  paint(colour)
  graphics.setLineWidth(4)
  graphics.line(line, -post, line, post)
  graphics.pop()
end

local function draw_pitch()
  paint(style.INK, 0.07)
  graphics.setLineWidth(30)
  graphics.polygon("line", WALL)
  graphics.stencil(function() graphics.polygon("fill", FIELD) end)
  graphics.setStencilTest("greater", 0)
  local width = 2 * pitch.HALF_LENGTH / STRIPES
  for stripe = 0, STRIPES - 1 do
    paint(GRASS, 1, stripe % 2 == 0 and 1 or 0.9)
    graphics.rectangle("fill", stripe * width - pitch.HALF_LENGTH, -pitch.HALF_WIDTH, width, 2 * pitch.HALF_WIDTH)
  end
  graphics.setStencilTest()
  paint(style.INK, 0.5)
  graphics.setLineWidth(3)
  graphics.line(0, -pitch.HALF_WIDTH, 0, pitch.HALF_WIDTH)
  graphics.circle("line", 0, 0, 90, 64)
  graphics.circle("fill", 0, 0, 5)
  draw_end(1)
  draw_end(2)
  paint(style.INK, 1, 0.9)
  graphics.setLineWidth(4)
  graphics.polygon("line", WALL)
end

---@param car panzer.Entity
---@param is_mine boolean
local function draw_car(car, is_mine)
  local colour, x, y = style.TEAMS[pitch.team(car)], pitch.CAR_LENGTH / 2, pitch.CAR_WIDTH / 2
  graphics.push()
  graphics.translate(car.x, car.y)
  if is_mine then
    paint(style.INK, 0.9)
    graphics.polygon("fill", 0, -34, -8, -46, 8, -46)
  end
  graphics.rotate(car.heading)
  graphics.setColor(0, 0, 0, 0.25)
  graphics.rectangle("fill", -x - 3, -y - 3, 2 * x + 6, 2 * y + 6, 10)
  paint(style.NIGHT)
  for side = -1, 1, 2 do
    graphics.rectangle("fill", -18, side * (y - 1) - 3, 12, 6, 2)
    graphics.push()
    graphics.translate(12, side * (y - 1))
    graphics.rotate(0.4 * car.steer)
    graphics.rectangle("fill", -5, -3, 10, 6, 2)
    graphics.pop()
  end
  paint(colour)
  graphics.rectangle("fill", -x, 2 - y, 2 * x, 2 * y - 4, 7)
  paint(style.INK, is_mine and 0.95 or 0.3)
  graphics.rectangle("fill", -x, -2.5, 2 * x, 5)
  paint(style.NIGHT, 0.9)
  graphics.rectangle("fill", -11, -9, 21, 18, 5)
  paint(colour, 1, 0.85)
  graphics.rectangle("fill", -8, -8, 11, 16, 2)
  paint(colour, 1, 0.5)
  graphics.rectangle("fill", -x, -y, 4, 2 * y, 1)
  paint(style.FLAME)
  graphics.circle("fill", x - 4, -7, 2.2)
  graphics.circle("fill", x - 4, 7, 2.2)
  graphics.pop()
end

--- The ball's patches are a grid that moves with it, seen through a lens, so that it seems to roll.
---@param ball panzer.Entity
local function draw_ball(ball)
  local radius, spacing = pitch.BALL_RADIUS, 20
  graphics.setColor(0, 0, 0, 0.3)
  graphics.circle("fill", ball.x + 3, ball.y + 4, radius + 1)
  paint(style.INK)
  graphics.circle("fill", ball.x, ball.y, radius)
  paint(style.NIGHT, 0.9)
  for column = -2, 1 do
    for row = -2, 1 do
      local u, v = column * spacing + ball.x % spacing, row * spacing + ball.y % spacing
      local angle = math.sqrt(u * u + v * v) / radius
      if angle < math.pi / 2 then
        graphics.push()
        graphics.translate(ball.x, ball.y)
        graphics.rotate(math.atan2(v, u))
        graphics.ellipse("fill", 0.95 * radius * math.sin(angle), 0, 5.5 * math.cos(angle), 5.5)
        graphics.pop()
      end
    end
  end
end

---@param scene football.Scene
function stadium.draw(scene)
  graphics.clear(style.NIGHT)
  style.push_canvas()
  graphics.translate(effects.shake * (math.random() - 0.5), 8 + effects.shake * (math.random() - 0.5))
  draw_pitch()
  effects.draw()
  for _, car in ipairs(scene.cars) do
    draw_car(car, car == scene.car)
  end
  if scene.ball then
    draw_ball(scene.ball)
  end
  graphics.pop()
end

return stadium
