-- Goes at the end of the `panzer new` game's main.lua, to work its first screen and to report what it draws.
-- luacheck: globals love, read globals client

io.stdout:setvbuf("line")
local load_game, draw_game, seen = love.load, love.draw, 0

function love.load(arguments)
  load_game(arguments)
  if os.getenv("PROBE_PASTE") then
    love.event.push("textinput", os.getenv("PROBE_PASTE"))
  end
  love.event.push("keypressed", os.getenv("PROBE_KEYS"))
end

function love.draw()
  draw_game()
  local count = 0
  for _ in client:entities("player") do
    count = count + 1
  end
  if count ~= seen then
    seen = count
    print(("sees %d players"):format(count))
  end
end
