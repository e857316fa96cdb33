--- A replay that is being watched: of a goal, or of an old match.

local physics, scene = require "physics", require "scene"

---@class football.Playback: football.Scene
---@field replay panzer.Replay
---@field private player integer?
---@field private free_engine fun(room: string)
local Playback = {}
Playback.__index = Playback

---@param replay panzer.Replay
---@param from number The second at which it starts.
---@param player? integer The client whose car is marked.
---@return football.Playback
function Playback.new(replay, from, player)
  local self = setmetatable({ replay = replay, viewer = replay, player = player }, Playback)
  self.free_engine = physics.install(replay)
  self:seek(from)
  return self
end

---@param seconds number
function Playback:seek(seconds)
  self.replay:seek(seconds)
  scene.refresh(self, self.player)
end

---@param dt number
function Playback:update(dt)
  self.replay:update(dt)
  scene.refresh(self, self.player)
end

function Playback:close()
  self.free_engine(self.replay:room() or "")
  self.replay:close()
end

return Playback
