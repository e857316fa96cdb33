-- Car football. From the checkout:
--   love games/football [--host ADDRESS | --join INVITE] [--relay ADDRESS] [--link far] [--quick] [--autopilot]
--   love games/football --serve [ADDRESS] [--state FOLDER] [--record FOLDER]

-- A game of your own would hold copies of the module and the menu. This one shares the checkout's.
local folder = love.filesystem.getSource()
package.path = ("%s/../../lua/?.lua;%s/../../lua/?/init.lua;"):format(folder, folder) .. package.path
package.path = ("%s;%s/../../lua/example/?.lua"):format(package.path, folder)

local panzer = require "panzer"

---@param arguments string[]
function love.load(arguments)
  math.randomseed(os.time())
  local schema = panzer.schema(love.filesystem.read("football.h"), "football.h")
  require(love.window and "window" or "dedicated")(schema, arguments)
end
