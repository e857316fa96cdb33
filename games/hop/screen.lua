--- Drawing.

local level, move = require "level", require "move"

local screen = {}

local graphics = love.graphics
local COLOURS = {
  { 1, 0.45, 0.35, name = "Red" },
  { 0.35, 0.7, 1, name = "Blue" },
  { 1, 0.8, 0.3, name = "Gold" },
  { 0.8, 0.55, 1, name = "Violet" },
  { 0.35, 0.9, 0.85, name = "Teal" },
  { 1, 0.6, 0.8, name = "Pink" },
  { 0.95, 0.95, 0.95, name = "White" },
  { 0.75, 0.55, 0.35, name = "Brown" },
}
local BLOB, STAR, STONE, INK = { 0.5, 0.8, 0.3 }, { 1, 0.95, 0.5 }, { 0.3, 0.34, 0.46 }, { 0.85, 0.87, 0.95 }
local WOOD, ITEMS = { 0.8, 0.58, 0.32 }, { "rocket", "thunder" }
local BURST_SECONDS, BANNER_SECONDS = 0.7, 3

---@type { x: number, y: number, points: integer, at: number }[]
local bursts = {}
local banner = { at = -math.huge, colour = COLOURS[1] }

---@param client panzer.Client
function screen.watch(client)
  graphics.setNewFont(16)
  graphics.setBackgroundColor(0.09, 0.1, 0.16)
  client:on("burst", function(burst)
    bursts[#bursts + 1] = { x = burst.x, y = burst.y, points = burst.points, at = love.timer.getTime() }
  end)
  client:on("victory", function(victory) banner = { at = love.timer.getTime(), colour = COLOURS[victory.colour] } end)
end

local function draw_walker(it, colour, rounding)
  local stretch = math.min(math.abs(it.vy) / 2500, 0.25)
  local width, height = 2 * move.RADIUS * (1 - stretch), 2 * move.RADIUS * (1 + stretch)
  graphics.setColor(colour[1], colour[2], colour[3], it.dazed % 8 < 4 and 1 or 0.4)
  graphics.rectangle("fill", it.x - width / 2, it.y - height, width, height, rounding)
  graphics.setColor(0.09, 0.1, 0.16)
  for side = -4, 4, 8 do
    graphics.circle("fill", it.x + 4 * it.facing + side, it.y - 0.65 * height, 2.5)
  end
end

local function draw_star(star, time)
  graphics.setColor(STAR)
  for point = 1, 5 do
    graphics.push()
    graphics.translate(star.x, star.y - 20 + 3 * math.sin(4 * time))
    graphics.rotate(time + point * 2 * math.pi / 5)
    graphics.polygon("fill", 0, -15, 5, 0, -5, 0)
    graphics.pop()
  end
end

local function draw_crate(crate)
  local size = 2 * move.CRATE_RADIUS
  local left, top = crate.x - size / 2, crate.y - size
  graphics.setColor(WOOD)
  graphics.rectangle("fill", left, top, size, size, 2)
  graphics.setColor(0, 0, 0, 0.35)
  graphics.line(left, top, left + size, top + size, left + size, top, left, top + size)
end

local function draw_depot()
  graphics.setColor(WOOD[1], WOOD[2], WOOD[3], 0.25)
  graphics.rectangle("fill", level.depot.x - 40, level.depot.y - 46, 80, 46, 4)
  graphics.setColor(WOOD)
  graphics.printf("depot", level.depot.x - 40, level.depot.y - 44, 80, "center")
end

local function draw_bursts()
  while bursts[1] and love.timer.getTime() > bursts[1].at + BURST_SECONDS do
    table.remove(bursts, 1)
  end
  for _, burst in ipairs(bursts) do
    local age = (love.timer.getTime() - burst.at) / BURST_SECONDS
    graphics.setColor(1, 1, 1, 1 - age)
    graphics.circle("line", burst.x, burst.y - move.RADIUS, 10 + 40 * age)
    graphics.print(burst.points == 0 and "" or ("%+d"):format(burst.points), burst.x - 12, burst.y - 50 - 30 * age)
  end
end

---@param player hop.Player
---@param footer string
function screen.draw(player, footer)
  local client = player.client
  local time = client:server_time() or 0
  graphics.setColor(STONE)
  graphics.rectangle("fill", 0, level.FLOOR, level.WIDTH, level.HEIGHT)
  for _, platform in ipairs(level.platforms) do
    local x, y = level.place(platform, time)
    graphics.setColor(platform == level.lift and INK or STONE)
    graphics.rectangle("fill", x, y, platform.width, 12, 3)
  end
  local in_lobby = client:room() == "lobby"
  if client:room() and not in_lobby then
    draw_depot()
  end
  for _, crate in client:entities("crate") do
    draw_crate(crate)
  end
  for _, star in client:entities("star") do
    draw_star(star, time)
  end
  for _, blob in client:entities("blob") do
    draw_walker(blob, BLOB, 13)
  end
  for _, hopper in client:entities("hopper") do
    local colour = COLOURS[hopper.colour]
    draw_walker(hopper, colour, 5)
    graphics.setColor(colour)
    local name = hopper == player.hopper and "You" or colour.name
    local standing = not in_lobby and hopper.score or hopper.ready and "ready" or "..."
    graphics.print(("%s %s"):format(name, standing), 110 * hopper.colour - 95, 10)
    for place, item in ipairs(hopper.items) do
      graphics.print(ITEMS[item], 110 * hopper.colour - 95, 10 + 20 * place)
    end
  end
  graphics.setColor(INK)
  for _, ball in client:entities("ball") do
    graphics.circle("fill", ball.x, ball.y - move.BALL_RADIUS, move.BALL_RADIUS)
  end
  graphics.printf(footer, 0, level.FLOOR + 11, level.WIDTH, "center")
  draw_bursts()
  if love.timer.getTime() < banner.at + BANNER_SECONDS then
    graphics.setColor(banner.colour)
    graphics.printf(banner.colour.name .. " wins the round", 0, 220, level.WIDTH / 2, "center", 0, 2)
  end
end

return screen
