--- A client: it predicts the match, and writes its car's inputs.

local panzer = require "panzer"
local physics = require "physics"

---@class football.Driver
---@field client panzer.Client
---@field car panzer.Entity? Its own, unless it is in the lobby.
---@field cars panzer.Entity[]
---@field ball panzer.Entity?
---@field board panzer.Entity?
local Driver = {}
Driver.__index = Driver

---@param address string
---@param schema panzer.Schema
---@param config panzer.ClientConfig
---@return football.Driver
function Driver.join(address, schema, config)
  local client = panzer.connect(address, schema, config)
  local free_engine, room = physics.install(client), nil
  for _, event in ipairs { "join", "rejoin", "room" } do
    client:on(event, function()
      free_engine(room or "")
      room = client:room()
    end)
  end
  return setmetatable({ client = client, cars = {} }, Driver)
end

---@private
---@param kind string
---@return panzer.Entity?
function Driver:only(kind)
  local next_entity, list, start = self.client:entities(kind)
  return (select(2, next_entity(list, start)))
end

function Driver:update()
  local client = self.client
  client:update()
  self.ball, self.board, self.cars, self.car = self:only("ball"), self:only("scoreboard"), {}, nil
  for _, car in client:entities("car") do
    self.cars[#self.cars + 1] = car
  end
  for _, car in client:owned("car") do
    self.car = car
  end
end

return Driver
