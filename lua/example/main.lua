-- Run `love .` twice: host in one window, and join in the other.
-- `panzer pack . --out game.love` makes one file to send to a friend.

local menu = require "menu"
local panzer = require "panzer"

local RELAY = nil -- the address of a `panzer relay`, such as "relay.example.com", for friends on other networks
local HELP = "Arrows or WASD move. Fetch the coin. Space makes a ripple. Esc leaves."
local SPEED, GRIP, RADIUS = 260, 8, 16
local COLOURS = { { 120, 220, 130 }, { 255, 170, 70 }, { 90, 190, 255 }, { 240, 110, 170 }, { 190, 140, 255 } }
local schema = panzer.schema(love.filesystem.read("game.h"), "game.h")
local server, client, me
local ripples = {}

local function add_ripple(at)
  ripples[#ripples + 1] = { x = at.x, y = at.y, age = 0 }
end

--- Spawns a player, unless this is a restart and the server has kept the old one.
local function enter()
  love.filesystem.write("ticket", client:ticket() or "")
  for _, player in client:owned("player") do
    me = player
  end
  local random = love.math.random
  me = me or client:spawn("player", {
    x = random(120, 520),
    y = random(120, 360),
    colour = COLOURS[client:id() % #COLOURS + 1],
    name = "Player " .. client:id(),
  })
end

local function start(address, hosted)
  server, me = hosted, nil
  if server then
    require "rules"(server)
  end
  -- Add `link = "far"` to feel a 120 ms round trip.
  client = panzer.connect(address, schema, { ticket = love.filesystem.read("ticket") })
  client:on("join", enter)
  client:on("rejoin", enter)
  client:on("ripple", add_ripple)
  client:on("disconnect", menu.show)
end

function love.load(arguments)
  math.randomseed(love.math.random(2 ^ 31)) -- for the rules: LÖVE seeds only its own
  menu.open(arguments, { title = "Panzer", schema = schema, settings = { relay = RELAY }, start = start })
end

local function held(...)
  return love.keyboard.isDown(...) and 1 or 0
end

--- The new position and velocity along one axis. Others predict by the velocity, so a wall stops it.
local function move(position, velocity, push, limit, dt)
  velocity = velocity + (push * SPEED - velocity) * math.min(1, GRIP * dt)
  local wanted = position + velocity * dt
  position = math.max(RADIUS, math.min(limit - RADIUS, wanted))
  return position, position == wanted and velocity or 0
end

function love.update(dt)
  if me then
    me.x, me.vx = move(me.x, me.vx, held("right", "d") - held("left", "a"), love.graphics.getWidth(), dt)
    me.y, me.vy = move(me.y, me.vy, held("down", "s") - held("up", "w"), love.graphics.getHeight(), dt)
  end
  if server then
    server:update()
  end
  client:update()
  for index = #ripples, 1, -1 do
    ripples[index].age = ripples[index].age + dt
    if ripples[index].age > 1 then
      table.remove(ripples, index)
    end
  end
end

function love.keypressed(key)
  menu.keypressed(key)
  if key == "space" and me then
    client:send("ripple", { x = me.x, y = me.y })
    add_ripple(me) -- an event goes to the others, not back to its sender
  elseif key == "escape" then
    client:close()
    menu.show()
  end
end

local function draw_floor()
  local width, height = love.graphics.getDimensions()
  love.graphics.clear(0.07, 0.09, 0.13)
  love.graphics.setColor(1, 1, 1, 0.06)
  for at = 40, math.max(width, height), 40 do
    love.graphics.line(at, 0, at, height)
    love.graphics.line(0, at, width, at)
  end
end

local function draw_player(player)
  local red, green, blue = player.colour[1] / 255, player.colour[2] / 255, player.colour[3] / 255
  for step = 5, 0, -1 do
    love.graphics.setColor(red, green, blue, step == 0 and 1 or 0.12)
    love.graphics.circle("fill", player.x - player.vx * step / 40, player.y - player.vy * step / 40, RADIUS - step)
  end
  love.graphics.circle("line", player.x, player.y, player == me and RADIUS + 4 or RADIUS)
  love.graphics.setColor(1, 1, 1)
  local label = ("%s: %d"):format(panzer.text(player.name), player.score)
  love.graphics.printf(label, math.floor(player.x) - 80, math.floor(player.y) - 40, 160, "center")
end

function love.draw()
  draw_floor()
  for _, ripple in ipairs(ripples) do
    love.graphics.setColor(0.6, 0.85, 1, 1 - ripple.age)
    love.graphics.circle("line", ripple.x, ripple.y, RADIUS + 140 * math.sqrt(ripple.age))
  end
  love.graphics.setColor(1, 0.85, 0.3)
  for _, coin in client:entities("coin") do
    love.graphics.circle("fill", coin.x, coin.y, 8)
  end
  for _, player in client:entities("player") do
    draw_player(player)
  end
  menu.draw_invite(10)
  love.graphics.setColor(1, 1, 1, 0.7)
  love.graphics.print(server and "" or client:status(), 12, 10)
  love.graphics.print(HELP, 12, love.graphics.getHeight() - 24)
end

-- The client is not closed, so its player waits for a restart until the server's timeout.
function love.quit()
  if server then
    server:close()
  end
end
