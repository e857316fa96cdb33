-- Names, health, the minimap, scores, chat and notices.
local panzer = require "panzer"
local scene = require "scene"
local gfx, rgb = love.graphics, scene.rgb

local hud = {}

local INK, FAINT, GOLD = rgb(0xf4f1e6), rgb(0xaab2a8), rgb(0xffcf5c)
local MARGIN, SIDE_WIDTH = 14, 204
local HELP = "W S drive    A D steer    Mouse aim    Click or Space fire    Enter chat    Esc quit"
local small, large
local feed = {}

function hud.load() small, large = gfx.newFont(13), gfx.newFont(30) end

local function panel(x, y, width, height)
  gfx.setColor(0.05, 0.08, 0.08, 0.78)
  gfx.rectangle("fill", x, y, width, height, 5)
end

local function text(colour, words, x, y, width, align)
  gfx.setColor(colour)
  gfx.printf(panzer.text(words), math.floor(x), math.floor(y), width, align)
end

-- `spans` alternates colours and strings, as LÖVE's coloured text does.
local function caption(spans, x, y)
  local width = small:getWrap(spans, math.huge)
  panel(x, y, width + 16, 22)
  gfx.setColor(1, 1, 1)
  gfx.print(spans, x + 8, y + 3)
end

local function gauge(share, x, y, width, height)
  gfx.setColor(0, 0, 0, 0.6)
  gfx.rectangle("fill", x - 1, y - 1, width + 2, height + 2)
  gfx.setColor(rgb(share > 0.7 and 0x8fdc6a or share > 0.4 and 0xffcf5c or 0xff6b57))
  gfx.rectangle("fill", x, y, width * share, height)
end

local function identify(score) return rgb(scene.paint(score)), score and panzer.text(score.name) or "Someone" end

---Adds a line to the feed: `words`, between the names of up to two players.
---@param before table? A line of the scoreboard
---@param words string
---@param after table? Another
function hud.report(before, words, after)
  ---@type (number[]|string)[]
  local spans = before and { identify(before) } or {}
  spans[#spans + 1], spans[#spans + 2] = (before and not after) and INK or FAINT, panzer.text(words)
  if after then spans[#spans + 1], spans[#spans + 2] = identify(after) end
  table.insert(feed, 1, { spans = spans, at = love.timer.getTime() })
  feed[7] = nil
end

local function draw_labels(player)
  local camera = scene.camera(player)
  for id, tank in player.client:entities("tank") do
    if tank.hp > 0 then
      local x, y = camera:transformPoint(tank.x, tank.y - 3.1)
      local _, name = identify(player:score(id))
      gauge(tank.hp / player.rules.FULL_HP, x - 24, y, 48, 4)
      text({ 0, 0, 0, 0.7 }, name, x - 149, y - 18, 300, "center")
      text(INK, name, x - 150, y - 19, 300, "center")
    end
  end
end

local function draw_minimap(player, left)
  local scale = (SIDE_WIDTH - 18) / player.rules.ARENA_WIDTH
  local height = player.rules.ARENA_HEIGHT * scale + 18
  panel(left, MARGIN, SIDE_WIDTH, height)
  gfx.push()
  gfx.applyTransform(love.math.newTransform(left + SIDE_WIDTH / 2, MARGIN + height / 2, 0, scale))
  gfx.setColor(0.42, 0.45, 0.42)
  for _, box in player.client:entities("cover") do
    gfx.rectangle("fill", box.x - box.width / 2, box.y - box.height / 2, box.width, box.height)
  end
  for id, tank in player.client:entities("tank") do
    gfx.setColor((identify(player:score(id))))
    if tank.hp > 0 then gfx.circle("fill", tank.x, tank.y, id == player.id and 3.4 or 2.4, 12) end
  end
  gfx.pop()
  return MARGIN + height
end

local function draw_scores(player, left, top)
  local scores = {}
  for _, score in player.client:entities("score") do scores[#scores + 1] = score end
  table.sort(scores, function(a, b) return a.kills > b.kills or (a.kills == b.kills and a.paint < b.paint) end)
  local rows = math.min(#scores, 16)
  panel(left, top, SIDE_WIDTH, 20 * rows + 12)
  for row = 1, rows do
    local score, y = scores[row], top + 20 * row - 12
    text(identify(score), score.name, left + 12, y, SIDE_WIDTH, "left")
    local tally = ("%d / %d"):format(score.kills, score.deaths)
    text(score.tank == player.id and GOLD or INK, tally, left, y, SIDE_WIDTH - 12, "right")
  end
end

local function draw_notice(title, detail)
  local left, top = gfx.getWidth() / 2 - 280, gfx.getHeight() / 5
  local _, lines = small:getWrap(panzer.text(detail), 520)
  panel(left, top, 560, 68 + 16 * #lines)
  text(FAINT, detail, left + 20, top + 56, 520, "center")
  gfx.setFont(large)
  text(INK, title, left, top + 12, 560, "center")
end

---@param player tanks.Player
---@param draft string? The line of chat that is being typed
function hud.draw(player, draft)
  local left, bottom = gfx.getWidth() - MARGIN - SIDE_WIDTH, gfx.getHeight() - MARGIN - 22
  gfx.setFont(small)
  if player.tank then
    draw_labels(player)
    draw_scores(player, left, draw_minimap(player, left) + 6)
    panel(left, bottom - 22, SIDE_WIDTH, 44)
    gauge(player.tank.hp / player.rules.FULL_HP, left + 12, bottom - 12, SIDE_WIDTH - 24, 14)
    gauge(player:loaded(), left + 12, bottom + 8, SIDE_WIDTH - 24, 4)
  end
  caption({ INK, "PANZER TANKS   ", FAINT, player.address }, MARGIN, MARGIN)
  caption(draft and { GOLD, "Say  ", INK, draft .. "_" } or { INK, HELP }, MARGIN, bottom)
  for row, line in ipairs(feed) do
    if love.timer.getTime() - line.at < 10 then caption(line.spans, MARGIN, bottom - 6 - 24 * row) end
  end

  if player.lost then
    draw_notice("Disconnected", player.lost .. "\nR joins again, Esc quits")
  elseif player.waiting then
    draw_notice(player.waiting, player.address)
  elseif player.tank.hp == 0 then
    draw_notice("Destroyed", "Back in a moment")
  end
end

return hud
