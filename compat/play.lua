-- One client, of whichever release LUA_PATH and PANZER_LIBRARY lead to.
-- Usage: play.lua ADDRESS SCHEMA join|act|watch
--
-- `join` only gets in. With the schema of 0.1's stories, `act` plays each scene below, and goes on
-- when `watch`, in another process, says that it has seen it.

local ffi = require "ffi"
local panzer = require "panzer"

ffi.cdef "int usleep(unsigned microseconds);"

local PATIENCE_S = 20
local LONG_TEXT = ("many datagrams "):rep(250)

local address, header, role = ...
local client = panzer.connect(address, panzer.schema(assert(io.open(header)):read "*a"))

local function play_until(what, done)
  local deadline = os.time() + PATIENCE_S
  while not done() do
    local status, reason = client:status()
    if status == "disconnected" or os.time() > deadline then
      error(("%s: waited in vain for %s (%s)"):format(role, what, reason or status), 0)
    end
    ffi.C.usleep(10000)
    client:update()
  end
end

local function status_is(status)
  return function() return client:status() == status end
end

local function near(value, wanted)
  return math.abs(value - wanted) < 0.02
end

-- The actor's own entities, or the watcher's view of them; and what either has been told.
local live, heard, despawned = {}, {}, {}
client:on("enter", function(_, kind, entity) live[kind] = entity end)
client:on("despawn", function(_, kind) despawned[kind] = true end)

local scenes = {
  {
    "two spawns",
    act = function()
      live.tank = client:spawn("tank", { name = "Alice", x = 1, y = -2 })
      live.ship = client:spawn("ship", { rotation = { 0, 0, 0, 1 } })
    end,
    seen = function()
      local tank = live.tank
      return live.ship and tank and tank.name == "Alice" and tank.hp == 100 and near(tank.y, -2)
    end,
  },
  {
    "a start",
    act = function() live.tank.vx = 5 end,
    seen = function() return near(live.tank.vx, 5) and live.tank.x > 2 end,
  },
  {
    "a stop and a turn",
    act = function() live.tank.x, live.tank.y, live.tank.vx, live.tank.heading = 3.25, -1.5, 0, 2 end,
    seen = function() return near(live.tank.x, 3.25) and near(live.tank.y, -1.5) and near(live.tank.heading, 2) end,
  },
  {
    "a teleport in three dimensions",
    act = function() client:teleport(live.ship, { position = { 7, 8, 900 }, rotation = { 0, 0.6, 0, 0.8 } }) end,
    seen = function() return near(live.ship.position[3], 900) and near(live.ship.rotation[2], 0.6) end,
  },
  {
    "a number and a text",
    act = function() live.tank.ammo, live.tank.name = -70000, "Zoë" end,
    seen = function() return live.tank.ammo == -70000 and live.tank.name == "Zoë" end,
  },
  {
    "an unreliable event",
    act = function() client:send("ping", { number = 7 }) end,
    seen = function() return heard.ping and heard.ping.number == 7 end,
  },
  {
    "a long event",
    act = function() client:send("chat", { text = LONG_TEXT }) end,
    seen = function() return heard.chat and heard.chat.text == LONG_TEXT end,
  },
  {
    "a resume after an outage",
    act = function()
      client:set_link "0,0,100"
      play_until("the outage", status_is "reconnecting")
      client:set_link()
      live.tank.ammo = 1
    end,
    seen = function() return live.tank.ammo == 1 end,
  },
  {
    "a despawn",
    act = function() client:despawn(live.ship) end,
    seen = function() return despawned.ship and not despawned.tank end,
  },
}

local roles = {}

function roles.join() end

function roles.act()
  local seen = 0
  client:on("chat", function(chat) seen = chat.number end)
  for number, scene in ipairs(scenes) do
    scene.act()
    play_until("the answer to " .. scene[1], function() return seen == number end)
  end
end

function roles.watch()
  client:on("chat", function(chat) heard.chat = chat end)
  client:on("ping", function(ping) heard.ping = ping end)
  for number, scene in ipairs(scenes) do
    play_until(scene[1], scene.seen)
    client:send("chat", { number = number })
  end
  play_until("the leave", function() return despawned.tank end)
end

play_until("the join", status_is "joined")
roles[role]()
client:leave()
play_until("its own leave", status_is "disconnected")
