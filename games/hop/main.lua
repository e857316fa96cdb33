-- Hop. From the checkout: love games/hop [--host ADDRESS | --join INVITE] [--relay ADDRESS] [--link far]

-- A game of your own would hold copies of the module and the menu. This one shares the checkout's.
local folder = love.filesystem.getSource()
package.path = ("%s/../../lua/?.lua;%s/../../lua/?/init.lua;"):format(folder, folder) .. package.path
package.path = ("%s;%s/../../lua/example/?.lua"):format(package.path, folder)

local menu = require "menu"
local panzer = require "panzer"
local Player, screen = require "client", require "screen"

local HELP = "Arrows run and jump, space throws, down lifts, E uses.  Star 3, crate to the depot 3, blob 1.  %d wins."
local LOBBY_HELP = "Press Enter when you are ready.  The round starts when everyone is."

local schema = panzer.schema(love.filesystem.read("hop.h"), "hop.h")
---@type hop.Player
local player
---@type panzer.Server?
local server
--- A jump whose key is up again within the frame still counts.
local tapped = false

---@param arguments string[]
function love.load(arguments)
  math.randomseed(os.time())
  local link = table.concat(arguments, " "):match("%-%-link (%S+)")
  local function start(address, hosted)
    server = hosted
    if server then
      require "rules"(server)
    end
    player = Player.join(address, schema, { link = link })
    player.client:on("disconnect", menu.show)
    screen.watch(player.client)
  end
  menu.open(arguments, { title = "Hop", schema = schema, start = start })
end

function love.update()
  local is_down = love.keyboard.isDown
  if server then
    server:update()
  end
  player:update((is_down("right", "d") and 1 or 0) - (is_down("left", "a") and 1 or 0), tapped or is_down("up", "w"))
  tapped = false
end

function love.draw()
  local status = player.client:status()
  local help = player.client:room() == "lobby" and LOBBY_HELP or HELP:format(schema.constants.WINNING_SCORE)
  screen.draw(player, status == "joined" and help or status)
  if player.client:room() == "lobby" then
    menu.draw_invite(40)
  end
end

---@param key string
function love.keypressed(key)
  menu.keypressed(key)
  tapped = tapped or key == "up" or key == "w"
  if key == "space" then
    player:throw()
  elseif key == "down" or key == "s" then
    player:grab()
  elseif key == "e" then
    player:use()
  elseif key == "return" and player.hopper then
    player.hopper.ready = not player.hopper.ready
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.quit()
  if server then
    server:close()
  end
  if player then
    player.client:close()
  end
end
