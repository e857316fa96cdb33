-- Plays the LÖVE client's own player, with no window, until the server has upheld one of its hits
-- and passed on its chat. Its arguments are the game's folder and the match's address.
local folder, address = ...
package.path = ("%s/love/?.lua;%s/../../lua/?.lua;%s/../../lua/?/init.lua"):format(folder, folder, folder)
local ffi = require "ffi"
local Player = require "player"

ffi.cdef "int usleep(unsigned microseconds);"
local FRAME, TIMEOUT = 1 / 60, 120

local player, has_hit, has_spoken, has_seen_fire
player = Player.join(assert(io.open(folder .. "/tanks.h")):read("*a"), address, "Zoë", {
  fired = function(shell) has_seen_fire = has_seen_fire or (shell.shooter and shell.shooter ~= player.id) end,
  landed = function() end,
  kill = function() end,
  hit = function(hit)
    if hit.shooter ~= player.id then return end
    has_hit = true
    player.client:send("chat", { text = "got you" })
  end,
  chat = function(chat) has_spoken = has_spoken or (chat.speaker == player.id and chat.text == "got you") end,
})

-- Drives ahead, which from any start is towards the centre, and stops to fire at the nearest enemy.
local function hunt(me)
  local controls, nearest = { throttle = 1, steer = 0, trigger = false }, 20
  for _, tank in pairs(player:enemies()) do
    local dx, dy = tank.x - me.x, tank.y - me.y
    local distance = math.sqrt(dx * dx + dy * dy)
    if distance < nearest then
      local flight = distance / player.rules.SHELL_SPEED
      controls.aim = math.atan2(dy + tank.vy * flight, dx + tank.vx * flight)
      controls.throttle, controls.trigger, nearest = 0, math.cos(controls.aim - me.turret) > 0.99, distance
    end
  end
  return controls
end

local began = os.time()
while not (has_hit and has_spoken and has_seen_fire) do
  assert(not player.lost, player.lost)
  assert(os.time() - began < TIMEOUT, ("no upheld hit, chat and enemy fire in %d shots"):format(player.shots))
  player:update(player.tank and hunt(player.tank) or { throttle = 0, steer = 0, trigger = false }, FRAME)
  ffi.C.usleep(FRAME * 1e6)
end
print(player:score(player.id).name .. " has hit")
player.client:close()
