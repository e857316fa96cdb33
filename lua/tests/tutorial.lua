-- Plays the LÖVE tutorial in two pretend windows. Arguments: its header and its main.lua, as text.

local header, main = ...
local server = assert(require("panzer").bind("127.0.0.1:0", require("panzer").schema(header)))

local function window(held_key)
  local pretend = { rightmost = 0 }
  pretend.filesystem = { read = function() return header, #header end }
  pretend.keyboard = { isDown = function(key) return key == held_key end }
  pretend.graphics = {
    print = function() end,
    circle = function(_, x) pretend.rightmost = math.max(pretend.rightmost, x) end,
  }
  local game = assert(loadstring((main:gsub("127%.0%.0%.1:2809", server:address()))))
  setfenv(game, setmetatable({ love = pretend }, { __index = _G }))()
  return pretend
end

local first, second = window("right"), window(nil)
while second.rightmost < 400 do
  assert(server:time() < 30, "the second player never saw the first move")
  for _, game in ipairs { first, second } do
    game.update(0.002)
    game.draw()
  end
  server:update()
  server:wait()
end
print("the second player saw the first move")
