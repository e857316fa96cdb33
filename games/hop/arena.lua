--- One room on the server: who is where at the start, what a throw may be, and the score.

local panzer = require "panzer"
local blobs, level, move = require "blobs", require "level", require "move"

local STAR_POINTS, CRATE_POINTS, DAZE_TICKS = 3, 3, 30
--- A little under a player's own, since two throws may arrive closer together than they were made.
local RELOAD = 0.25
--- How far from a player its ball may start, or its crate lie. It has moved on by the time the rules hear.
local ARMS_REACH = 160

---@class hop.Arena
---@field won_at number? When the round ended.
---@field private server panzer.Server
---@field private room string
---@field private star panzer.Entity? The lobby has none, and nothing else to play for.
---@field private hoppers table<integer, panzer.Entity> By their client.
---@field private loaded_at table<integer, number>
local Arena = {}
Arena.__index = Arena

---@return { x: number, y: number }
local function on_a_ledge()
  local ledge = level.platforms[math.random(2, #level.platforms)]
  return { x = ledge.x + ledge.width / 2, y = ledge.y }
end

---@param server panzer.Server
---@param room string
---@param is_a_round boolean
---@return hop.Arena
function Arena.new(server, room, is_a_round)
  local self = setmetatable({ server = server, room = room, hoppers = {}, loaded_at = {} }, Arena)
  if is_a_round then
    self.star = server:spawn(room, "star", on_a_ledge())
    self:supply(-1)
    self:supply(1)
  end
  return self
end

--- Puts out a crate, on one side or the other.
---@package
---@param side number
function Arena:supply(side)
  self.server:spawn(self.room, "crate", { x = level.depot.x + side * math.random(300, 440), y = level.FLOOR - 60 })
end

---@param client integer
function Arena:deploy(client)
  local taken, colour = {}, 1
  for _, other in pairs(self.hoppers) do
    taken[other.colour] = true
  end
  while taken[colour] do
    colour = colour + 1
  end
  local hopper = self.server:spawn(self.room, "hopper", { x = 260 + 50 * colour, y = level.FLOOR, colour = colour })
  self.hoppers[client] = hopper
  self.server:transfer(hopper, client)
end

---@param client integer
function Arena:forget(client)
  self.hoppers[client], self.loaded_at[client] = nil, nil
end

---@return boolean
function Arena:is_ready()
  for _, hopper in pairs(self.hoppers) do
    if not hopper.ready then
      return false
    end
  end
  return next(self.hoppers) ~= nil
end

--- A ball is all that a client can spawn.
---@param id integer
---@param owner integer
function Arena:check_throw(id, owner)
  local ball, thrower, now = self.server:newest(id), self.hoppers[owner], self.server:time()
  local is_loaded = now >= (self.loaded_at[owner] or 0)
  if ball and is_loaded and move.near(ball, thrower, ARMS_REACH) and math.abs(ball.vx) <= move.THROW.x + 1 then
    self.loaded_at[owner] = now + RELOAD
  else
    self.server:despawn(id)
  end
end

---@param claim { ball: integer, target: integer }
---@param sender integer
---@param event table
function Arena:check_claim(claim, sender, event)
  local server, kind = self.server, self.server:kind(claim.target)
  local ball, seen = server:as_seen(event, claim.ball), server:as_seen(event, claim.target)
  local is_a_throw = server:kind(claim.ball) == "ball" and server:owner(claim.ball) == sender
  if not (ball and seen and is_a_throw and move.hits(ball, seen, 4)) then
    return
  end
  server:despawn(claim.ball)
  if kind == "blob" then
    server:despawn(claim.target)
    self:award(self.hoppers[sender], 1, seen)
  elseif kind == "hopper" then
    self:knock(server:get(claim.target) --[[@as panzer.Entity]], ball.vx, 0)
  end
end

---@param crate integer
---@param client integer
---@return boolean
function Arena:may_take(crate, client)
  return move.near(self.server:get(crate) --[[@as panzer.Entity]], self.hoppers[client], ARMS_REACH)
end

---@param item integer
---@param client integer
function Arena:use(item, client)
  local user = self.hoppers[client]
  if user.items[1] ~= item then
    return
  elseif table.remove(user.items, 1) == self.server.schema.constants.ROCKET then
    user.vy, user.dazed = -1150, DAZE_TICKS
    return
  end
  for _, hopper in pairs(self.hoppers) do
    if hopper ~= user then
      self:knock(hopper, hopper.x - user.x, -1)
    end
  end
end

---@private
---@param hopper panzer.Entity
---@param direction number
---@param points integer
function Arena:knock(hopper, direction, points)
  if hopper.dazed == 0 then
    hopper.vx, hopper.vy, hopper.dazed = direction < 0 and -300 or 300, -420, DAZE_TICKS
    self:award(hopper, math.max(points, -hopper.score), hopper)
  end
end

---@private
---@param hopper panzer.Entity
---@param points integer
---@param place { x: number, y: number }
function Arena:award(hopper, points, place)
  if self.won_at then
    return
  end
  hopper.score = hopper.score + points
  self.server:send(self.room, "burst", { x = place.x, y = place.y, points = points })
  if hopper.score >= self.server.schema.constants.WINNING_SCORE then
    self.server:send(self.room, "victory", { colour = hopper.colour })
    self.won_at = self.server:time()
  end
end

--- A crate that is carried to the depot is worth points, and holds an item.
---@private
function Arena:unload()
  local server, constants = self.server, self.server.schema.constants
  for id in server:entities(self.room, "crate") do
    local carrier = self.hoppers[server:owner(id) or false]
    if carrier and move.near(carrier, level.depot, 40) then
      server:despawn(id)
      self:supply(math.random() < 0.5 and -1 or 1)
      if #carrier.items < constants.POCKETS then
        table.insert(carrier.items, math.random(constants.ROCKET, constants.THUNDER))
      end
      self:award(carrier, CRATE_POINTS, level.depot)
    end
  end
end

---@private
---@param star panzer.Entity
function Arena:move_star(star)
  local place
  repeat
    place = on_a_ledge()
  until not move.near(place, star, 300)
  self.server:teleport(star, place)
end

---@param dt number
function Arena:update(dt)
  local star = self.star
  if not star then
    return
  end
  blobs.update(self.server, self.room, self.hoppers, dt)
  self:unload()
  for _, hopper in pairs(self.hoppers) do
    if move.near(hopper, star, 2.2 * move.RADIUS) then
      self:award(hopper, STAR_POINTS, panzer.copy(star))
      self:move_star(star)
    end
    for _, blob in self.server:entities(self.room, "blob") do
      if move.near(hopper, blob, 1.6 * move.RADIUS) then
        self:knock(hopper, hopper.x - blob.x, -1)
      end
    end
  end
end

return Arena
