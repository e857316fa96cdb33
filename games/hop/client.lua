--- A client: it writes its hopper's inputs, carries crates, throws, and claims the hits that it sees.

local panzer = require "panzer"
local move = require "move"

local RELOAD, REACH = 0.45, 44

---@class hop.Player
---@field client panzer.Client
---@field hopper panzer.Entity? Once the rules have handed it over.
---@field crate panzer.Entity? The one that it carries.
---@field private loaded_at number
local Player = {}
Player.__index = Player

---@param address string
---@param schema panzer.Schema
---@param config panzer.ClientConfig
---@return hop.Player
function Player.join(address, schema, config)
  config.input_delay = 0.03
  local client = panzer.connect(address, schema, config)
  move.install(client)
  return setmetatable({ client = client, loaded_at = 0 }, Player)
end

---@private
---@param kind string
---@return panzer.Entity?
function Player:own(kind)
  for id, entity in self.client:entities(kind) do
    if self.client:owner(id) == self.client:id() then
      return entity
    end
  end
end

function Player:throw()
  local me, now = self.hopper, self.client:server_time()
  if me and me.dazed == 0 and now >= self.loaded_at then
    self.client:spawn("ball", { x = me.x, y = me.y - move.RADIUS, vx = me.facing * move.THROW.x, vy = move.THROW.y })
    self.loaded_at = now + RELOAD
  end
end

--- Picks up a crate that is within reach, or tosses the one that it has.
function Player:grab()
  local me, held = self.hopper, self.crate
  if me and held then
    held.on, held.vx, held.vy = 0, me.facing * 300, -350
    self.client:release(held)
    self.crate = nil
    return
  end
  for id, crate in self.client:entities("crate") do
    if me and not self.crate and move.near(me, crate, REACH) and self.client:take(id) then
      crate.on, crate.x, crate.y, crate.vx, crate.vy = panzer.id(me), me.x, me.y - 2 * move.RADIUS, 0, 0
      self.crate = crate
    end
  end
end

function Player:use()
  if self.hopper and self.hopper.items[1] then
    self.client:send("use", { item = self.hopper.items[1] })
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
  local client = self.client
  if self.hopper then
    self.hopper.run, self.hopper.jump = run, jump
  end
  client:update()
  self.hopper, self.crate = self:own("hopper"), self:own("crate")
  for id, ball in client:entities("ball") do
    local target = client:owner(id) == client:id() and self:struck_by(ball)
    if target then
      client:send("claim", { ball = id, target = target })
      client:despawn(id)
    end
  end
end

return Player
