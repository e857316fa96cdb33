-- What Hop's tests share: a server with the rules, on a virtual network, and scripted players.

package.path = "./?.lua;" .. package.path
local ffi = require "ffi"
local panzer = require "panzer"
local Player = require "client"

ffi.cdef "int poll(void *descriptors, unsigned long count, int milliseconds);"

local Rig = {}
Rig.__index = Rig

--- With an `address`, it plays on that real server instead, in real time.
function Rig.new(count, address)
  local self = setmetatable({ frames = 0, schema = panzer.schema(assert(io.open("hop.h")):read("*a"), "hop.h") }, Rig)
  if not address then
    self.net = panzer.network(1)
    self.server = assert(panzer.bind("127.0.0.1:2809", self.schema, { network = self.net }))
    require "rules"(self.server)
  end
  for index = 1, count do
    self[index] = Player.join(address or self.server:address(), self.schema, { network = self.net, link = "far" })
  end
  return self
end

--- `steer` gives a player's inputs for a frame.
function Rig:play_until(what, done, steer)
  local deadline = self.frames + 180 * 60
  while not done() do
    assert(self.frames < deadline, "never: " .. what)
    self.frames = self.frames + 1
    for _, player in ipairs(self) do
      player:update(steer and player.hopper and steer(player) or 0, false)
    end
    if self.net then
      self.net:advance(1 / 60)
      self.server:update()
    else
      ffi.C.poll(nil, 0, 16)
    end
  end
end

function Rig:play(seconds, steer)
  local last = self.frames + 60 * seconds
  self:play_until("time passes", function() return self.frames >= last end, steer)
end

function Rig:all_in(room)
  for _, player in ipairs(self) do
    if not (player.hopper and player.client:room() == room) then
      return false
    end
  end
  return true
end

function Rig:start(round)
  self:play_until("all are in the lobby", function() return self:all_in "lobby" end)
  for _, player in ipairs(self) do
    assert(self:all_in "lobby", "the round started before all were ready")
    player.hopper.ready = true
    self:play(0.5)
  end
  self:play_until(round .. " starts", function() return self:all_in(round) end)
end

return Rig
