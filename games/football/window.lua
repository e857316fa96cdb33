--- The game in a window: the menu, the keys and the frame.

local menu = require "menu"
local Bot, Driver = require "bot", require "driver"
local effects, overlay, stadium = require "effects", require "overlay", require "stadium"
local lobby, pitch = require "lobby", require "pitch"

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
  local board, is_choosing = player.board, lobby.is_shown(player.client)
  if is_choosing then
    lobby.draw(player.client)
  else
    overlay.draw(player)
  end
  overlay.draw_notice()
  if is_choosing or board and board.phase ~= player.client.schema.constants.PLAYING then
    menu.draw_invite(love.graphics.getHeight() - 36)
  end
end

---@param car panzer.Entity
local function change_team(car)
  player.client:request("join_team", { team = 3 - pitch.team(car) }, function(_, why) overlay.tell(why or "") end)
end

---@param key string
function love.keypressed(key)
  menu.keypressed(key)
  if key == "space" and player.car then
    player.car.dash = true
  elseif key == "t" and player.car then
    change_team(player.car)
  elseif key == "escape" and player.car then
    player.client:change_room("lobby")
  elseif key == "escape" then
    player.client:close()
    love.event.quit()
  elseif lobby.is_shown(player.client) then
    lobby.keypressed(player.client, key)
  end
end

---@param x number
---@param y number
function love.mousepressed(x, y)
  if lobby.is_shown(player.client) then
    lobby.mousepressed(player.client, x, y)
  end
end

-- The client is not closed, so a player who starts the game again has the same car.
function love.quit()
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
    player = Driver.join(address, schema, {
      link = line:match("%-%-link (%S+)"),
      quick_join = autopilot ~= nil or line:find("%-%-quick") ~= nil,
      ticket = love.filesystem.read("ticket"),
    })
    player.client:on("join", function() love.filesystem.write("ticket", player.client:ticket() or "") end)
    player.client:on("room_refused", function(_, why) overlay.tell(why) end)
    player.client:on("disconnect", menu.show)
    player.client:on("goal", effects.celebrate)
  end
  menu.open(arguments, { title = "Football", schema = schema, settings = { list_rooms = true }, start = start })
end
