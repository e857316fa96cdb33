-- Panzer Tanks for LÖVE. From the checkout: love games/tanks/love [INVITE] [NAME]

-- A game of your own would hold copies of the module, the menu and the header. This one shares the checkout's.
local folder = love.filesystem.getSource()
package.path = ("%s/../../../lua/?.lua;%s/../../../lua/?/init.lua;"):format(folder, folder) .. package.path
package.path = ("%s;%s/../../../lua/example/?.lua"):format(package.path, folder)

local hud, input, scene = require "hud", require "input", require "scene"
local Player, menu = require "player", require "menu"

local NAME_BYTES, CHAT_BYTES = 16, 80

local header, address, name
---@type tanks.Player
local player
---@type string? The line of chat that is being typed
local draft

---@type tanks.Screen
local screen = {
  fired = scene.muzzle_flash,
  landed = function(x, y) scene.blast(x, y, 1) end,
  hit = function(hit) scene.blast(hit.x, hit.y, hit.hp == 0 and 8 or 2.5) end,
  kill = function(kill) hud.report(player:score(kill.shooter), "  destroyed  ", player:score(kill.target)) end,
  chat = function(chat)
    local speaker = player:score(chat.speaker)
    hud.report(speaker, speaker and "  " .. chat.text or chat.text)
  end,
}

local function without_last_character(text) return (text:gsub("[^\128-\191][\128-\191]*$", "")) end

function love.load(arguments)
  local file = assert(io.open(folder .. "/../tanks.h", "rb"))
  header, name = file:read("*a"), arguments[2] or "LÖVE"
  file:close()
  assert(#name <= NAME_BYTES, "a name has at most 16 bytes")
  love.keyboard.setKeyRepeat(true)
  scene.load()
  hud.load()
  local function start(chosen)
    address, player = chosen, Player.join(header, chosen, name, screen)
  end
  -- The match's rules are in Rust, so only `panzer-tanks` can host.
  menu.open(arguments, { title = "Panzer Tanks", start = start })
end

function love.update(dt)
  player:update(input.read(draft ~= nil), dt)
  scene.update(player, dt)
end

function love.draw()
  scene.draw(player)
  hud.draw(player, draft)
end

local function edit_draft(key)
  if key == "return" and player.tank then player.client:send("chat", { text = draft }) end
  if key == "return" or key == "escape" then draft = nil end
  if key == "backspace" then draft = without_last_character(draft) end
end

function love.keypressed(key, _, repeated)
  if repeated and key ~= "backspace" then return end
  if draft then
    edit_draft(key)
  elseif key == "return" then
    draft = ""
  elseif key == "space" then
    input.tap()
  elseif key == "r" and player.lost then
    player = Player.join(header, address, name, screen)
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.textinput(text)
  if draft and #draft + #text <= CHAT_BYTES then draft = draft .. text end
end

love.mousemoved, love.mousepressed = input.mouse_moved, input.tap

function love.quit()
  if player then player.client:close() end
end
