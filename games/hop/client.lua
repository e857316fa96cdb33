--- A client: it writes its hopper's inputs, throws, and claims the hits that it sees.

local panzer = require "panzer"
local move = require "move"

local RELOAD = 0.45

---@class hop.Player
---@field client panzer.Client
---@field hopper panzer.Entity? Once the rules have handed it over.
---@field private loaded_at number
local Player = {}
Player.__index = Player

---@param address string
---@param schema panzer.Schema
---@param link? string A pretend link, such as "far".
---@return hop.Player
function Player.join(address, schema, link)
  local client = panzer.connect(address, schema, { link = link, input_delay = 0.03 })
  move.install(client)
  return setmetatable({ client = client, loaded_at = 0 }, Player)
end

---@param kind string
---@return fun(): integer?, panzer.Entity?
function Player:own(kind)
  return coroutine.wrap(function()
    for id, entity in self.client:entities(kind) do
      if self.client:owner(id) == self.client:id() then
        coroutine.yield(id, entity)
      end
    end
  end)
end

function Player:throw()
  local me, now = self.hopper, self.client:server_time()
  if me and me.dazed == 0 and now >= self.loaded_at then
    self.client:spawn("ball", { x = me.x, y = me.y - move.RADIUS, vx = me.facing * move.THROW.x, vy = move.THROW.y })
    self.loaded_at = now + RELOAD
  end
end

---@private
---@param ball panzer.Entity
---@return integer?
function Player:struck_by(ball)
  for _, kind in ipairs { "blob", "hopper" } do
    for id, target in self.client:entities(kind) do
      if target ~= self.hopper and move.hits(ball, target, 0) then
        return id
      end
    end
  end
end

---@param run integer -1, 0 or 1.
---@param jump boolean
function Player:update(run, jump)
  if self.hopper then
    self.hopper.run, self.hopper.jump = run, jump
  end
  self.client:update()
  self.hopper = select(2, self:own("hopper")())
  for id, ball in self:own("ball") do
    local target = self:struck_by(ball --[[@as panzer.Entity]])
    if target then
      self.client:send("claim", { ball = id, target = target })
      self.client:despawn(id)
    end
  end
end

return Player
