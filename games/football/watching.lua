--- The screen on which an old match is watched.

local panzer = require "panzer"
local Playback = require "playback"
local archive, effects, overlay, stadium = require "archive", require "effects", require "overlay", require "stadium"

local SKIP_SECONDS = 5

---@class football.Watching
---@field private playback football.Playback
---@field private is_paused boolean
---@field private play_on fun(save: string)? Only a host can.
local Watching = {}
Watching.__index = Watching

---@param name string One of the archive's recordings.
---@param schema panzer.Schema
---@param play_on? fun(save: string)
---@return football.Watching?
function Watching.open(name, schema, play_on)
  local replay, problem = panzer.replay(archive.read_recording(name) or "", schema)
  if not replay then
    return overlay.tell(problem or "")
  end
  replay:on("goal", effects.celebrate)
  return setmetatable({ playback = Playback.new(replay, 0), is_paused = false, play_on = play_on }, Watching)
end

---@param dt number
function Watching:update(dt)
  dt = self.is_paused and 0 or dt
  self.playback:update(dt)
  effects.update(self.playback, dt)
end

function Watching:draw()
  local title = self.play_on and "Enter plays on from here." or "An old match."
  stadium.draw(self.playback)
  overlay.draw_replay(self.playback, title, "Left and Right skip, Space pauses, Esc leaves.")
end

--- Returns whether the watching goes on.
---@param key string
---@return boolean
function Watching:keypressed(key)
  local playback = self.playback
  if key == "left" or key == "right" then
    playback:seek(playback.replay:time() + (key == "left" and -SKIP_SECONDS or SKIP_SECONDS))
  elseif key == "space" then
    self.is_paused = not self.is_paused
  elseif key == "escape" or key == "return" and self.play_on then
    if key == "return" then
      self.play_on(playback.replay:save())
    end
    playback:close()
    return false
  end
  return true
end

return Watching
