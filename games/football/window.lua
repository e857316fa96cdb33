--- The game in a window: the menu, the keys and the frame.

local menu = require "menu"
local Bot, Driver = require "bot", require "driver"
local effects, overlay, stadium = require "effects", require "overlay", require "stadium"

---@type football.Driver
local player
---@type panzer.Server?
local server
---@type football.Bot?
local autopilot

---@param car panzer.Entity
local function read_keys(car)
  local is_down = love.keyboard.isDown
  car.gas = (is_down("up", "w") and 1 or 0) - (is_down("down", "s") and 1 or 0)
  car.steer = (is_down("right", "d") and 1 or 0) - (is_down("left", "a") and 1 or 0)
  car.boost = is_down("lshift", "rshift")
end

---@param dt number
function love.update(dt)
  if server then
    server:update()
  end
  if player.car and player.ball and autopilot then
    autopilot:drive(player.car, player.cars, player.ball, love.timer.getTime())
  elseif player.car then
    read_keys(player.car)
  end
  player:update()
  effects.update(player, dt)
end

function love.draw()
  stadium.draw(player)
  overlay.draw(player)
  local board = player.board
  if board and board.phase ~= player.client.schema.constants.PLAYING then
    menu.draw_invite(love.graphics.getHeight() - 36)
  end
end

---@param key string
function love.keypressed(key)
  menu.keypressed(key)
  if key == "space" and player.car then
    player.car.dash = true
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.quit()
  if player then
    player.client:close()
  end
  if server then
    server:close()
  end
end

---@param schema panzer.Schema
---@param arguments string[]
return function(schema, arguments)
  local line = table.concat(arguments, " ")
  autopilot = line:find("%-%-autopilot") and Bot.new() or nil
  local function start(address, hosted)
    server = hosted
    if server then
      require "rules"(server)
    end
    player = Driver.join(address, schema, { link = line:match("%-%-link (%S+)") })
    player.client:on("disconnect", menu.show)
    player.client:on("goal", effects.celebrate)
  end
  menu.open(arguments, { title = "Football", schema = schema, start = start })
end
