--- The game in a window: the menu, the keys and the frame.

local menu = require "menu"
local Bot, Driver, Watching = require "bot", require "driver", require "watching"
local effects, overlay, stadium = require "effects", require "overlay", require "stadium"
local archive, lobby, pitch = require "archive", require "lobby", require "pitch"

---@type football.Driver
local player
---@type panzer.Server?
local server
---@type football.Bot?
local autopilot
---@type football.Watching?
local watching

---@param car panzer.Entity
local function read_keys(car)
  local is_down = love.keyboard.isDown
  car.gas = (is_down("up", "w") and 1 or 0) - (is_down("down", "s") and 1 or 0)
  car.steer = (is_down("right", "d") and 1 or 0) - (is_down("left", "a") and 1 or 0)
  car.boost = is_down("lshift", "rshift")
end

---@param save? string
local function play_on(save)
  local _, problem = archive.play_on(assert(server), player.client:id() or 0, save)
  overlay.tell(problem or "")
end

--- The lobby's rows for the saved match and the recordings.
---@return football.Row[]
local function old_matches()
  local rows = { server and archive.has_saved_match() and { "", "Play the saved match", "", choose = play_on } or nil }
  for _, name in ipairs(archive.recordings()) do
    local function watch() watching = Watching.open(name, player.client.schema, server and play_on) end
    rows[#rows + 1] = { "Watch", "", name, choose = watch }
  end
  return rows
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
  player:update(dt)
  if lobby.is_shown(player.client) then
    lobby.update(player.client, old_matches())
  end
  if watching then
    watching:update(dt)
  else
    effects.update(player.goal_replay or player, dt)
  end
end

function love.draw()
  if watching then
    return watching:draw()
  end
  stadium.draw(player.goal_replay or player)
  local board, is_choosing = player.board, lobby.is_shown(player.client)
  if is_choosing then
    lobby.draw()
  elseif player.goal_replay then
    overlay.draw_replay(player.goal_replay, "Replay")
  else
    overlay.draw(player, server ~= nil)
  end
  overlay.draw_notice()
  if is_choosing or board and board.phase ~= player.client.schema.constants.PLAYING and not player.goal_replay then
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
  if watching then
    watching = watching:keypressed(key) and watching or nil
  elseif key == "f5" and player.car and server then
    local is_saved, problem = archive.save_match(server, player.client:room() or "")
    overlay.tell(is_saved and "The match is saved." or problem or "")
  elseif key == "space" and player.car then
    player.car.dash = true
  elseif key == "t" and player.car then
    change_team(player.car)
  elseif key == "escape" and player.car then
    player.client:change_room("lobby")
  elseif key == "escape" then
    player.client:close()
    love.event.quit()
  elseif lobby.is_shown(player.client) then
    lobby.keypressed(key)
  end
end

---@param x number
---@param y number
function love.mousepressed(x, y)
  if lobby.is_shown(player.client) and not watching then
    lobby.mousepressed(x, y)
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
      archive.record_matches(server)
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
