-- Random programs: any call, from any handler, at any stage, with stalls, kicks and leaves.
-- Only real mistakes raise, nobody goes unless sent, and in the end everyone agrees.
-- Usage: luajit lua/tests/programs.lua [COUNT]

local panzer = require "panzer"
local rig = require "tests.rig"

local schema = panzer.schema [[
typedef struct { float x, y; /* @position */ uint8_t slots[3]; uint8_t hp; /* @server */ } thing; // @entity
typedef struct { uint64_t target; char text[4]; } say; // @event
typedef struct { uint8_t n; } ping; // @event @unreliable
]]
local CLIENT_EVENTS = { "join", "enter", "exit", "despawn", "transfer", "correct", "disconnect", "say", "ping" }
local SERVER_EVENTS = { "join", "leaving", "leave", "spawn", "despawn", "room_open", "room_close", "say", "ping" }
local random = math.random

local function any(list)
  return list[random(math.max(1, #list - 9), math.max(1, #list))]
end

local function bytes()
  return string.char(random(1, 255), random(1, 255))
end

local function write(entity)
  entity.x, entity.slots[random(3)] = random(-60, 60), random(0, 255)
end

--- The things that a client may do. `had` is every entity that has ever been its own.
local function client_acts(program, client)
  local had = {}
  client:on("transfer", function(id, owner)
    had[#had + 1] = owner and owner == client:id() and client:get(id) or nil
  end)
  local function with_own(act)
    return function() return any(had) and act(any(had)) end
  end
  return {
    function()
      local entity, id = client:spawn("thing", { y = random(-60, 60) })
      had[#had + 1], program.ids[#program.ids + 1] = entity, id
    end,
    with_own(write),
    with_own(write),
    with_own(function(entity) client:teleport(entity, { y = random(-60, 60) }) end),
    with_own(function(entity) client:despawn(entity) end),
    function() client:send("say", { target = any(program.ids) or 2ULL ^ 63, text = bytes() }) end,
    function() client:send("ping") end,
    function() client:set_view(any(program.ids)) end,
    function()
      for id, entity in client:entities() do
        assert(client:get(id) == entity and client:newest(id) and client:kind(id) and tostring(entity))
      end
    end,
    function()
      if random(12) == 1 and client:id() then
        program.sent_away[client:id()] = true
        client:leave()
      end
    end,
  }
end

local function server_acts(program, server)
  local held = {}
  local function id() return any(program.ids) or 0 end
  local function client() return any(program.clients) or 0 end
  return {
    function() program.ids[#program.ids + 1] = select(2, server:spawn("lobby", "thing")) end,
    function() held[#held + 1] = server:get(id()) end,
    function() return any(held) and write(any(held)) end,
    function() (any(held) or {}).hp = random(255) end,
    function() server:teleport(id(), { y = random(-60, 60) }) end,
    function() server:despawn(id()) end,
    function() server:transfer(id(), random(3) > 1 and client() or nil) end,
    function() server:send(any { client(), "lobby", bytes(), any(held) }, "say") end,
    function() server:set_visibility(client(), id(), random(2) == 1 or nil) end,
    function()
      for _, entity in server:entities("lobby") do
        assert(server:room_of(entity) and (not server:owner(entity) or server:client(server:owner(entity))))
      end
    end,
    function()
      local target = client()
      program.sent_away[target] = random(12) == 1 and server:kick(target, bytes()) or program.sent_away[target]
    end,
  }
end

--- Has an endpoint act in each of its handlers, and returns its frame.
local function animate(program, endpoint, events, acts)
  local is_in_error = false
  local function act()
    while program.acting and random(3) == 1 and not (endpoint.status and endpoint:status() == "connecting") do
      acts[random(#acts)]()
    end
  end
  for _, name in ipairs(events) do
    endpoint:on(name, act)
    endpoint:on(name, function()
      if program.acting and not is_in_error and random(30) == 1 then
        is_in_error = true
        error("on purpose", 0)
      end
    end)
  end
  return function()
    is_in_error = false
    local passed, problem = pcall(endpoint.update, endpoint)
    assert(passed ~= is_in_error and (passed or problem == "on purpose"), problem)
    act()
  end
end

local function disagreement(server, client)
  if client:status() == "disconnected" then
    return nil
  end
  local seat = client:id() and server:client(client:id())
  local ours, theirs = {}, {}
  for id, entity in client:entities() do
    ours[#ours + 1] = ("%s of %s"):format(entity, client:owner(id))
  end
  for index, id in ipairs(seat and seat.in_view or {}) do
    theirs[index] = ("%s of %s"):format(server:get(id), server:owner(id))
  end
  ours, theirs = table.concat(ours, "\n"), table.concat(theirs, "\n")
  return (not seat or ours ~= theirs) and ours .. "\nagainst\n" .. theirs or nil
end

local function play(seed)
  math.randomseed(seed)
  local program = { ids = {}, clients = {}, sent_away = {}, acting = true }
  local stage = rig.stage(schema, 0, { approve_joins = true, view_radius = seed % 2 == 0 and 50 or nil })
  local server = stage.server
  server:on("join_request", function(client)
    program.clients[#program.clients + 1] = server:accept(client) and client or nil
  end)
  server:on("leaving", function(client, _, reason) assert(program.sent_away[client], reason) end)
  local frames, stalled = { animate(program, server, SERVER_EVENTS, server_acts(program, server)) }, nil

  for turn = 1, 600 do
    if turn % 60 == 1 then
      local client = stage:connect { link = any { "lan", "broadband" } }
      frames[#frames + 1] = animate(program, client, CLIENT_EVENTS, client_acts(program, client))
    end
    stalled = turn % 40 == 0 and random(2 * #frames) or stalled
    for index, frame in ipairs(frames) do
      if index ~= stalled then
        frame()
      end
    end
    server:wait()
  end

  program.acting = false
  for _, client in ipairs(stage) do
    local converged = pcall(stage.play_until, stage, function() return not disagreement(server, client) end)
    assert(converged, disagreement(server, client))
  end
  for _, client in ipairs(stage) do
    client:leave()
    program.sent_away[client:id() or 0] = true
  end
  stage:play_until(function() return server:is_empty() end)
end

for seed = 1, tonumber(arg[1]) or 3 do
  print("program " .. seed)
  play(seed)
end
print("all passed")
