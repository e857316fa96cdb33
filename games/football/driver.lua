--- A client: it predicts the match, writes its car's inputs, and replays each goal.

local panzer = require "panzer"
local Playback, physics, scene = require "playback", require "physics", require "scene"

--- A goal is cheered for so long, and then replayed from so long before it.
local CHEER_SECONDS, BUILD_UP_SECONDS = 1.5, 3.5

---@class football.Driver: football.Scene
---@field client panzer.Client
---@field goal_replay football.Playback?
local Driver = {}
Driver.__index = Driver

---@param address string
---@param schema panzer.Schema
---@param config panzer.ClientConfig
---@return football.Driver
function Driver.join(address, schema, config)
  config.history = CHEER_SECONDS + BUILD_UP_SECONDS
  local client = panzer.connect(address, schema, config)
  local free_engine, room = physics.install(client), nil
  for _, event in ipairs { "join", "rejoin", "room" } do
    client:on(event, function()
      free_engine(room or "")
      room = client:room()
    end)
  end
  return setmetatable({ client = client, viewer = client, cars = {} }, Driver)
end

---@private
---@param dt number
function Driver:replay_goal(dt)
  local client, board = self.client, self.board
  local is_cheering = board and board.phase == client.schema.constants.CHEERING
  if self.goal_replay and is_cheering then
    self.goal_replay:update(dt)
  elseif self.goal_replay then
    self.goal_replay = self.goal_replay:close()
  elseif board and is_cheering and client:server_time() > board.since + CHEER_SECONDS then
    self.goal_replay = Playback.new(client:replay(), 0, client:id())
  end
end

---@param dt number
function Driver:update(dt)
  self.client:update()
  scene.refresh(self, self.client:id())
  self:replay_goal(dt)
end

return Driver
