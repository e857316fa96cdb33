-- love . ADDRESS SCHEMA: drives a tank, and says once of each other tank that it moves.
local panzer = require "panzer"

local client, me
local seen = {}

function love.load(args)
  io.stdout:setvbuf("line")
  client = panzer.connect(args[1], panzer.schema(assert(io.open(args[2])):read("*a")))
  client:on("join", function() me = client:spawn("tank", { name = "Lua", velocity_x = 5 }) end)
end

function love.update(dt)
  if me then me.position_x = me.position_x + me.velocity_x * dt end
  client:update()
  for id, tank in client:entities("tank") do
    local first = seen[id] or { x = tank.position_x, y = tank.position_y }
    seen[id] = first
    local distance = math.abs(tank.position_x - first.x) + math.abs(tank.position_y - first.y)
    if not first.moved and tank.name ~= "" and distance > 3 then
      first.moved = true
      print(tank.name .. " moves")
    end
  end
  love.timer.sleep(0.01)
end
