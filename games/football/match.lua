--- One room's match on the server: its seats, its clock and its score.

local Bot, pitch = require "bot", require "pitch"

local SEATS, MATCH_SECONDS = 4, 180
local KICK_OFF_SECONDS, CHEERING_SECONDS, FULL_TIME_SECONDS = 3, 5.75, 7

---@class football.Match
---@field private server panzer.Server
---@field private room string
---@field private names table<string, integer> The schema's constants.
---@field private board panzer.Entity
---@field private ball panzer.Entity
---@field private cars panzer.Entity[] By their seat.
---@field private bots football.Bot[] Likewise.
local Match = { SEATS = SEATS }
Match.__index = Match

---@param server panzer.Server
---@param room string
---@return football.Match
function Match.new(server, room)
  server:spawn(room, "scoreboard")
  server:spawn(room, "ball")
  for seat = 1, SEATS do
    server:spawn(room, "car", { seat = seat })
  end
  local self = Match.resume(server, room, 0)
  self:restart()
  return self
end

--- Carries on with the entities that a room has, after the server's clock has moved by so many seconds.
---@param server panzer.Server
---@param room string
---@param seconds number
---@return football.Match
function Match.resume(server, room, seconds)
  local self = setmetatable({ server = server, room = room, names = server.schema.constants }, Match)
  self.cars, self.bots = {}, {}
  for _, entity in server:entities(room) do
    local kind = server:kind(entity)
    if kind == "car" then
      self.cars[entity.seat], self.bots[entity.seat] = entity, Bot.new()
    elseif kind == "ball" then
      self.ball = entity
    elseif kind == "scoreboard" then
      self.board, entity.since = entity, entity.since + seconds
    end
  end
  -- It may have been saved between the tick of a goal and the counting of it.
  self.ball.is_in = self.ball.is_in and self.board.phase ~= self.names.PLAYING
  return self
end

---@package
function Match:restart()
  self.board.goals, self.board.remaining = { 0, 0 }, MATCH_SECONDS
  self:kick_off()
end

---@private
function Match:kick_off()
  local flip = (self.board.goals[1] + self.board.goals[2]) % 2 == 0 and 1 or -1
  for seat, car in ipairs(self.cars) do
    local start = pitch.start(seat, flip)
    car.vx, car.vy, car.spin = 0, 0, 0
    car.fuel, car.recharge, car.held = self.names.FULL_TANK, 0, 60 * KICK_OFF_SECONDS
    self.server:teleport(car, start)
  end
  self.server:teleport(self.ball, { x = 0, y = 0, vx = 0, vy = 0, is_in = false })
  self:begin(self.names.KICK_OFF)
end

---@private
---@param phase integer
function Match:begin(phase)
  self.board.phase, self.board.since = phase, self.server:time()
  self.server:set_room(self.room, { info = { score = table.concat(self.board.goals, " : ") } })
end

--- Moves a client into the first car that a bot drives, of one team or of either.
---@param client integer
---@param team? integer
---@return integer? seat
function Match:seat(client, team)
  for seat, car in ipairs(self.cars) do
    if not self.server:owner(car) and (team or pitch.team(car)) == pitch.team(car) then
      self:unseat(client)
      self.server:transfer(car, client)
      return seat
    end
  end
end

--- Hands a client's car back to its bot.
---@param client integer
function Match:unseat(client)
  for _, car in ipairs(self.cars) do
    if self.server:owner(car) == client then
      self.server:transfer(car, nil)
    end
  end
end

--- Counts a goal, and returns whether it stands.
---@param team integer
---@return boolean
function Match:score(team)
  local board = self.board
  if board.phase ~= self.names.PLAYING then
    return false
  end
  board.goals[team] = board.goals[team] + 1
  board.remaining = math.max(board.remaining - (self.server:time() - board.since), 0)
  self:begin(self.names.CHEERING)
  return true
end

function Match:update()
  local board, names, now = self.board, self.names, self.server:time()
  local elapsed = now - board.since
  if board.phase == names.KICK_OFF and self.cars[1].held == 0 then
    self:begin(names.PLAYING)
  elseif board.phase == names.PLAYING and elapsed > board.remaining and board.goals[1] ~= board.goals[2] then
    -- A draw goes on until the next goal.
    board.remaining = 0
    self:begin(names.FULL_TIME)
  elseif board.phase == names.CHEERING and elapsed > CHEERING_SECONDS and board.remaining == 0 then
    self:begin(names.FULL_TIME)
  elseif board.phase == names.CHEERING and elapsed > CHEERING_SECONDS then
    self:kick_off()
  elseif board.phase == names.FULL_TIME and elapsed > FULL_TIME_SECONDS then
    self:restart()
  end
  for seat, car in ipairs(self.cars) do
    if not self.server:owner(car) then
      self.bots[seat]:drive(car, self.cars, self.ball, now)
    end
  end
end

return Match
