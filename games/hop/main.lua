-- Hop. From the checkout: love games/hop [--host ADDRESS | --join ADDRESS] [--link far]

-- A game of your own would hold a copy of the module. This one shares the checkout's.
local folder = love.filesystem.getSource()
package.path = ("%s/../../lua/?.lua;%s/../../lua/?/init.lua;"):format(folder, folder) .. package.path

local panzer = require "panzer"
local Player, Rules, screen = require "client", require "rules", require "screen"

local HELP = "Arrows run and jump, space throws.  A star is 3, a blob is 1, and %d wins."

local schema = panzer.schema(love.filesystem.read("hop.h"), "hop.h")
---@type hop.Player
local player
---@type hop.Rules?
local rules
--- A jump whose key is up again within the frame still counts.
local tapped = false

---@param arguments string[]
function love.load(arguments)
  local flags = {}
  for index = 1, #arguments, 2 do
    assert(({ ["--host"] = 1, ["--join"] = 1, ["--link"] = 1 })[arguments[index]], "use --host, --join or --link")
    flags[arguments[index]] = assert(arguments[index + 1], arguments[index] .. " needs a value")
  end
  math.randomseed(os.time())
  local address = flags["--join"] or flags["--host"] or "127.0.0.1:2809"
  if flags["--host"] then
    rules = assert(Rules.host(address, schema))
  elseif not flags["--join"] then
    -- A second window finds the port taken, and joins the first.
    rules = Rules.host(address, schema)
  end
  player = Player.join(rules and rules.server:address() or address, schema, flags["--link"])
  screen.watch(player.client)
end

---@param dt number
function love.update(dt)
  local is_down = love.keyboard.isDown
  player:update((is_down("right", "d") and 1 or 0) - (is_down("left", "a") and 1 or 0), tapped or is_down("up", "w"))
  tapped = false
  if rules then
    rules:update(dt)
  end
end

function love.draw()
  local status, reason = player.client:status()
  local help = HELP:format(schema.constants.WINNING_SCORE)
  screen.draw(player, status == "joined" and help or panzer.text(reason or status))
end

---@param key string
function love.keypressed(key)
  tapped = tapped or key == "up" or key == "w"
  if key == "space" then
    player:throw()
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.quit()
  if rules then
    rules.server:close()
  end
  if player then
    player.client:close()
  end
end
