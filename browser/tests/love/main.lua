-- A player for web-room.test.js: love FOLDER INVITE HEADER. It prints how far it has seen each player
-- move, and its mean error on the beacon.

local panzer = require "panzer"
local wall_clock = require("socket").gettime

local SETTLING, MEASURED = 3, 8
local client, me, began
local firsts, travels, errors = {}, {}, {}

function love.load(arguments)
  client = panzer.connect(arguments[1], panzer.schema(arguments[2]), { link = "far" })
  client:on("join", function() me, began = client:spawn("player", { name = "love" }), wall_clock() end)
end

local function report()
  local sum = 0
  for _, miss in ipairs(errors) do
    sum = sum + miss
  end
  for name, travel in pairs(travels) do
    print(("%s=%f"):format(name, travel))
  end
  print(("error=%f"):format(sum / #errors))
  io.stdout:flush()
end

function love.update()
  local now = wall_clock()
  if me then
    me.x, me.vx = 5 * (now - began), 5
  end
  client:update()
  for _, it in client:entities("player") do
    local name = (it.name == "love" or it.name == "browser" or it.name == "firefox") and it.name or "bot"
    firsts[it] = firsts[it] or it.x + it.y
    travels[name] = math.max(travels[name] or 0, math.abs(it.x + it.y - firsts[it]))
  end
  for _, beacon in client:entities("beacon") do
    errors[#errors + 1] = now - began > SETTLING and math.abs(beacon.x - 10 * math.sin(2 * now)) or nil
  end
  if client:status() == "disconnected" or began and now - began > SETTLING + MEASURED then
    report()
    love.event.quit()
  end
  love.timer.sleep(0.015)
end
