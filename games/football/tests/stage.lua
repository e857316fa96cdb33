-- A server and piloted clients on a virtual network.

local panzer = require "panzer"
local Bot, Driver = require "bot", require "driver"

local Stage = {}
Stage.__index = Stage

function Stage.new(seed)
  return setmetatable({ net = panzer.network(seed), players = {} }, Stage)
end

function Stage:serve(schema, settings)
  settings.network = self.net
  self.server = assert(panzer.bind("127.0.0.1:2809", schema, settings))
  require "rules"(self.server)
  return self.server
end

function Stage:join(ticket)
  local config = { network = self.net, link = "far", quick_join = true, ticket = ticket }
  local player = Driver.join(self.server:address(), self.server.schema, config)
  player.pilot, player.heard = Bot.new(), { 0, 0 }
  player.client:on("goal", function(goal) player.heard[goal.team] = player.heard[goal.team] + 1 end)
  table.insert(self.players, player)
  return player
end

function Stage:play_until(what, done)
  local deadline = self.net:time() + 600
  while not done() do
    assert(self.net:time() < deadline, "never: " .. what)
    for _, player in ipairs(self.players) do
      if player.car and player.ball then
        player.pilot:drive(player.car, player.cars, player.ball, self.net:time())
      end
      player:update(1 / 60)
      if self.after_frame then
        self.after_frame(player)
      end
    end
    self.net:advance(1 / 60)
    self.server:update()
  end
end

function Stage:play(seconds)
  local last = self.net:time() + seconds
  self:play_until("time passes", function() return self.net:time() >= last end)
end

return Stage
