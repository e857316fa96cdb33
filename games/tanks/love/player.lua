-- A player's side of a match: all of this client's networking, and nothing of LÖVE.
local panzer = require "panzer"
local motion = require "motion"

---@class tanks.Shell
---@field shell integer Which of its shooter's shells it is
---@field shooter integer? The tank that fired it
---@field x number
---@field y number
---@field angle number
---@field fired_at number
---@field flown number
---@field reach number

---@class tanks.Screen What the player tells whoever draws it.
---@field fired fun(shell: tanks.Shell)
---@field landed fun(x: number, y: number)
---@field hit fun(hit: table)
---@field kill fun(kill: table)
---@field chat fun(chat: table)

---@class tanks.Player
---@field client panzer.Client
---@field screen tanks.Screen
---@field address string
---@field rules table<string, integer> The header's constants
---@field shells tanks.Shell[]
---@field tank table? Its own tank, once it has joined
---@field id integer? That tank's id
---@field speed number How fast its tracks run
---@field waiting string? What it is waiting for
---@field lost string? Why it was disconnected
---@field shots integer
---@field loaded_at number
local Player = {}
Player.__index = Player

local IDLE = { throttle = 0, steer = 0, trigger = false }

---Starts to join the match at `address`.
---@param header string The text of tanks.h
---@param address string
---@param name string
---@param screen tanks.Screen
---@return tanks.Player
function Player.join(header, address, name, screen)
  local schema = panzer.schema(header, "tanks.h")
  local client = panzer.connect(address, schema)
  local self = setmetatable({
    client = client, screen = screen, address = address, rules = schema.constants,
    shells = {}, speed = 0, shots = 0, loaded_at = 0, waiting = "Joining…",
  }, Player)

  client:on("join", function() self.tank, self.id = client:spawn("tank", { name = name }) end)
  -- The server has deployed the tank, or has put it back.
  client:on("correct", function() self.speed, self.waiting = 0, nil end)
  client:on("reconnecting", function() self.waiting = "Reconnecting…" end)
  client:on("reconnect", function() self.waiting = nil end)
  client:on("disconnect", function(reason) self.lost, self.tank = reason, nil end)

  -- It flies from now, not from when it was fired: the verdict on it will be as late.
  client:on("fire", function(fire, sender) self:launch(fire, self:tank_of(sender)) end)
  client:on("hit", function(hit)
    self:keep_shells(function(shell) return shell.shooter ~= hit.shooter or shell.shell ~= hit.shell end)
    screen.hit(hit)
  end)
  client:on("kill", screen.kill)
  client:on("chat", screen.chat)
  return self
end

---Plays one frame.
---@param controls tanks.Controls
---@param dt number
function Player:update(controls, dt)
  if self.tank then motion.drive(self, self.tank.hp > 0 and controls or IDLE, dt) end
  self.client:update()
  -- Shooting comes after the update, so that its events are dated to the frame about to be drawn.
  self:keep_shells(function(shell) return self.tank ~= nil and self:fly(shell) end)
  if controls.trigger and self.tank and self.tank.hp > 0 and self:loaded() == 1 then self:fire() end
end

---How far the gun is loaded, from 0 to 1.
---@return number
function Player:loaded()
  return 1 - math.max(0, self.loaded_at - self.client:server_time()) * 1000 / self.rules.RELOAD_MS
end

---The other living tanks in view, by id.
---@return table<integer, table>
function Player:enemies()
  local enemies = {}
  for id, tank in self.client:entities("tank") do
    if id ~= self.id and tank.hp > 0 then enemies[id] = tank end
  end
  return enemies
end

---A tank's line of the scoreboard.
---@param tank integer
---@return table?
function Player:score(tank)
  for _, score in self.client:entities("score") do
    if score.tank == tank then return score end
  end
end

---@package
function Player:tank_of(owner)
  for id in self.client:entities("tank") do
    if self.client:owner(id) == owner then return id end
  end
end

---@package
function Player:fire()
  self.shots = (self.shots + 1) % 65536
  self.loaded_at = self.client:server_time() + self.rules.RELOAD_MS / 1000
  local fire = { shell = self.shots, x = self.tank.x, y = self.tank.y, angle = self.tank.turret }
  self.client:send("fire", fire)
  self:launch(fire, self.id)
end

---@package
function Player:launch(fire, shooter)
  local shell = {
    shell = fire.shell, shooter = shooter, x = fire.x, y = fire.y, angle = fire.angle,
    fired_at = self.client:server_time(), flown = 0, reach = 0,
  }
  shell.reach = motion.reach(shell, self)
  table.insert(self.shells, shell)
  self.screen.fired(shell)
end

---Moves a shell on, claims the tank that it meets if it is ours, and returns whether it still flies.
---@package
function Player:fly(shell)
  local from, target = shell.flown, nil
  shell.flown = math.min(shell.reach, (self.client:server_time() - shell.fired_at) * self.rules.SHELL_SPEED)
  for id, tank in pairs(shell.shooter == self.id and self:enemies() or {}) do
    local stretch = motion.stretch(shell, from, shell.flown)
    local share = stretch:hits_sphere({ tank.x, tank.y }, self.rules.TANK_RADIUS_CM / 100)
    if share then shell.flown, target = from + (shell.flown - from) * share, id end
  end
  if target then self.client:send("claim", { shell = shell.shell, target = target }) end
  if not target and shell.flown < shell.reach then return true end
  self.screen.landed(motion.along(shell, shell.flown))
  return false
end

---@package
function Player:keep_shells(keep)
  for index = #self.shells, 1, -1 do
    if not keep(self.shells[index]) then table.remove(self.shells, index) end
  end
end

return Player
