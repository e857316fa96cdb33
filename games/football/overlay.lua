--- Drawing the score, the clock, the banners and one's own fuel.

local effects, physics, style = require "effects", require "physics", require "style"

local graphics, paint = love.graphics, style.paint
local SMALL, MEDIUM, LARGE = graphics.newFont(14), graphics.newFont(30), graphics.newFont(96)
local HELP = "Arrows or WASD drive, Shift boosts, Space dashes."
local MORE_HELP = "T changes team, Esc leaves."
local HOST_HELP = "T changes team, F5 saves, Esc leaves."
local NOTICE_SECONDS = 3

local overlay = {}
local notice, noticed_at = "", -math.huge

--- Shows a line for a few seconds.
---@param text string
function overlay.tell(text)
  notice, noticed_at = text, love.timer.getTime()
end

function overlay.draw_notice()
  if love.timer.getTime() - noticed_at < NOTICE_SECONDS then
    style.push_canvas()
    paint(style.FLAME)
    graphics.printf(notice, MEDIUM, -style.WIDTH / 2, style.HEIGHT / 2 - 110, style.WIDTH, "center")
    graphics.pop()
  end
end

local function centred(text, font, x, y)
  graphics.printf(text, font, x - style.WIDTH / 2, y - math.floor(font:getHeight() / 2), style.WIDTH, "center")
end

local function banner(text, colour)
  graphics.setColor(0, 0, 0, 0.5)
  centred(text, LARGE, 4, -146)
  paint(colour)
  centred(text, LARGE, 0, -150)
end

---@param board panzer.Entity
---@param seconds number
local function draw_score(board, seconds)
  local top = 14 - style.HEIGHT / 2
  paint(style.INK, 0.1)
  graphics.rectangle("fill", -150, top, 300, 46, 10)
  for team, x in ipairs { -115, 115 } do
    paint(style.TEAMS[team])
    graphics.rectangle("fill", x - 35, top, 70, 46, 10)
    paint(style.NIGHT)
    centred(tostring(board.goals[team]), MEDIUM, x, top + 23)
  end
  paint(style.INK)
  seconds = math.ceil(math.max(seconds, 0))
  local is_overtime = seconds == 0 and board.goals[1] == board.goals[2]
  centred(is_overtime and "Overtime" or ("%d:%02d"):format(seconds / 60, seconds % 60), MEDIUM, 0, top + 23)
end

local function draw_meter(label, x, share, colour)
  local top = 30 - style.HEIGHT / 2
  paint(style.INK, 0.12)
  graphics.rectangle("fill", x, top, 130, 14, 4)
  paint(colour, share == 1 and 1 or 0.7)
  graphics.rectangle("fill", x, top, math.max(130 * share, 1), 14, 4)
  paint(style.INK, 0.6)
  graphics.print(label, SMALL, x, top - 18)
end

---@param scene football.Scene
---@param board panzer.Entity
local function draw_match(scene, board)
  local names, car, first_car = scene.viewer.schema.constants, scene.car, scene.cars[1]
  local elapsed = scene.viewer:server_time() - board.since
  draw_score(board, board.remaining - (board.phase == names.PLAYING and elapsed or 0))
  if car then
    draw_meter("Boost", 220, car.fuel / names.FULL_TANK, style.FLAME)
    draw_meter("Dash", 370, 1 - car.recharge / physics.DASH_TICKS, style.INK)
  end
  if first_car and first_car.held > 0 then
    banner(tostring(math.ceil(first_car.held / 60)), style.INK)
  elseif board.phase == names.CHEERING then
    banner("GOAL!", style.TEAMS[effects.last_scorer])
  elseif board.phase == names.FULL_TIME then
    local winner = style.TEAMS[board.goals[1] > board.goals[2] and 1 or 2]
    banner(winner.name .. " wins", winner)
  end
end

--- Draws a replay's score and how far it has got, under two lines of text.
---@param playback football.Playback
---@param title string
---@param help? string
function overlay.draw_replay(playback, title, help)
  local replay, left, top = playback.replay, 40 - style.WIDTH / 2, 12 - style.HEIGHT / 2
  style.push_canvas()
  if playback.board then
    draw_match(playback, playback.board)
  end
  paint(style.FLAME)
  graphics.print(title, help and SMALL or MEDIUM, left, top + 4)
  local width, bottom = style.WIDTH - 80, style.HEIGHT / 2 - 16
  graphics.rectangle("fill", left, bottom, width * replay:time() / math.max(replay:duration(), 0.01), 6)
  paint(style.INK, 0.12)
  graphics.rectangle("fill", left, bottom, width, 6)
  paint(style.INK, 0.6)
  graphics.print(help or "", SMALL, left, top + 24)
  graphics.pop()
end

---@param player football.Driver
---@param is_host boolean
function overlay.draw(player, is_host)
  local status, left, top = player.client:status(), 100 - style.WIDTH / 2, 12 - style.HEIGHT / 2
  style.push_canvas()
  if player.board then
    draw_match(player, player.board)
  end
  paint(style.INK, 0.6)
  if status == "joined" then
    graphics.print(HELP, SMALL, left - 60, top + 4)
    local ping = 1000 * player.client:stats().rtt
    graphics.print(("%s Ping %d ms"):format(is_host and HOST_HELP or MORE_HELP, ping), SMALL, left - 60, top + 24)
  else
    centred(status, MEDIUM, 0, -40)
  end
  graphics.pop()
end

return overlay
