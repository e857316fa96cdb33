--- The server's side: who is where at the start, what a throw may be, and the score.

local panzer = require "panzer"
local blobs, level, move = require "blobs", require "level", require "move"

local ROOM = "lobby"
local STAR_POINTS, DAZE_TICKS = 3, 30
--- A little under a player's own, since two throws may arrive closer together than they were made.
local RELOAD = 0.25
--- How far from its thrower a ball may start. The thrower has moved on by the time the rules hear.
local ARMS_REACH = 160

---@class hop.Rules
---@field server panzer.Server
---@field star panzer.Entity
---@field hoppers table<integer, panzer.Entity> By their client.
---@field private loaded_at table<integer, number>
local Rules = {}
Rules.__index = Rules

---@return { x: number, y: number }
local function on_a_ledge()
  local ledge = level.platforms[math.random(2, #level.platforms)]
  return { x = ledge.x + ledge.width / 2, y = ledge.y }
end

---@param address string
---@param schema panzer.Schema
---@return hop.Rules?
---@return string? problem
function Rules.host(address, schema)
  local server, problem = panzer.bind(address, schema, { max_clients = 8, max_rooms = 1 })
  if not server then
    return nil, problem
  end
  move.install(server)
  local star = server:spawn(ROOM, "star", on_a_ledge())
  local self = setmetatable({ server = server, star = star, hoppers = {}, loaded_at = {} }, Rules)
  self:listen()
  return self
end

---@package
function Rules:listen()
  local server = self.server
  server:on("join", function(client) self:deploy(client) end)
  server:on("leave", function(client) self.hoppers[client], self.loaded_at[client] = nil, nil end)
  server:on("spawn", function(id, _, _, owner) self:check_throw(id, owner) end)
  server:on("claim", function(claim, sender, event) self:check_claim(claim, sender, event) end)
end

---@private
---@param client integer
function Rules:deploy(client)
  local taken, colour = {}, 1
  for _, other in pairs(self.hoppers) do
    taken[other.colour] = true
  end
  while taken[colour] do
    colour = colour + 1
  end
  self.hoppers[client] = self.server:spawn(ROOM, "hopper", { x = 260 + 50 * colour, y = level.FLOOR, colour = colour })
  self.server:transfer(self.hoppers[client], client)
end

--- A ball is all that a client can spawn.
---@private
---@param id integer
---@param owner integer
function Rules:check_throw(id, owner)
  local ball, thrower, now = self.server:newest(id), self.hoppers[owner], self.server:time()
  local is_loaded = thrower and now >= (self.loaded_at[owner] or 0)
  if ball and is_loaded and move.near(ball, thrower, ARMS_REACH) and math.abs(ball.vx) <= move.THROW.x + 1 then
    self.loaded_at[owner] = now + RELOAD
  else
    self.server:despawn(id)
  end
end

---@private
---@param claim { ball: integer, target: integer }
---@param sender integer
---@param event table
function Rules:check_claim(claim, sender, event)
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

---@private
---@param hopper panzer.Entity
---@param direction number
---@param points integer
function Rules:knock(hopper, direction, points)
  if hopper.dazed == 0 then
    hopper.vx, hopper.vy, hopper.dazed = direction < 0 and -300 or 300, -420, DAZE_TICKS
    self:award(hopper, math.max(points, -hopper.score), hopper)
  end
end

---@private
---@param hopper panzer.Entity
---@param points integer
---@param place { x: number, y: number }
function Rules:award(hopper, points, place)
  hopper.score = hopper.score + points
  self.server:send(ROOM, "burst", { x = place.x, y = place.y, points = points })
  if hopper.score >= self.server.schema.constants.WINNING_SCORE then
    self.server:send(ROOM, "victory", { colour = hopper.colour })
    for _, each in pairs(self.hoppers) do
      each.score = 0
    end
  end
end

---@private
function Rules:move_star()
  local place
  repeat
    place = on_a_ledge()
  until not move.near(place, self.star, 300)
  self.server:teleport(self.star, place)
end

---@param dt number
function Rules:update(dt)
  self.server:update()
  blobs.update(self.server, ROOM, self.hoppers, dt)
  for _, hopper in pairs(self.hoppers) do
    if move.near(hopper, self.star, 2.2 * move.RADIUS) then
      self:award(hopper, STAR_POINTS, panzer.copy(self.star))
      self:move_star()
    end
    for _, blob in self.server:entities(ROOM, "blob") do
      if move.near(hopper, blob, 1.6 * move.RADIUS) then
        self:knock(hopper, hopper.x - blob.x, -1)
      end
    end
  end
end

return Rules
