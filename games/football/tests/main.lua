-- Whole matches between piloted clients on the far link, and bots. From the checkout:
--   love games/football/tests [SEED]

local game = love.filesystem.getSource() .. "/.."
package.path = ("%s/?.lua;%s/../../lua/?.lua;%s/../../lua/?/init.lua;"):format(game, game, game) .. package.path

function love.load(arguments)
  local header, seed = assert(io.open(game .. "/football.h")):read("*a"), tonumber(arguments[1]) or 1
  local passed, problem = xpcall(function()
    for _, story in ipairs { "whole_match", "upgrade" } do
      math.randomseed(seed)
      require(story)(header, seed)
    end
  end, debug.traceback)
  print(passed and "all passed" or problem)
  love.event.quit(passed and 0 or 1)
end
