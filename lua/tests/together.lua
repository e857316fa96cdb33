-- Kinds that one function steps together, events from a tick, and pulses, through the module.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
// @entity @server @simulated 60 @authoritative
typedef struct {
  float x, y;     // @position @step 0.01
  int8_t run;     // @input @range -1 1
  bool whistle;   // @input @pulse
  uint8_t breath; // @carried
} pusher;
// @entity @server @simulated 60 @authoritative
typedef struct { float x, y; /* @position @step 0.01 */ bool is_home; /* @carried */ uint8_t paint; } crate;
// @entity @server @simulated 30 @authoritative
typedef struct { float x, y; /* @position */ } snail;
// @entity @simulated 60
typedef struct { float x, y; /* @position */ } ghost;
typedef struct { uint64_t crate; } home; // @event @server
typedef struct { uint8_t breath; } toot; // @event @server
typedef struct { uint8_t n; } chat; // @event
]]

local function push(world, dt, tick)
  for _, pusher in world:entities("pusher") do
    pusher.x = math.min(pusher.x + 5 * pusher.run * dt, 4)
    for id, crate in world:entities("crate") do
      crate.x = math.max(crate.x, pusher.x + 1)
      if crate.x > 4 and not crate.is_home then
        crate.is_home = true
        tick:emit("home", { crate = id })
      end
    end
  end
end

--- A server and two far clients, each given its functions by `install`. The first has a pusher, before a crate.
local function yard(install)
  local stage = rig.stage(schema, 2)
  local server = stage.server
  for _, endpoint in ipairs { server, stage[1], stage[2] } do
    install(endpoint)
  end
  stage[1]:set_link("far")
  stage[2]:set_link("far")
  local _, pusher = server:spawn("lobby", "pusher")
  local _, crate = server:spawn("lobby", "crate", { x = 2 })
  server:transfer(pusher, stage[1]:id())
  stage:play(2)
  return stage, stage[1]:get(pusher), crate
end

local function together(endpoint) endpoint:simulate({ "pusher", "crate" }, push) end

story("a push shows at once, and what the world emits is heard once by all", function()
  local stage, me, crate = yard(together)
  local heard = {}
  stage.server:on("home", function(home, sender, event)
    assert(home.crate == crate and sender == nil)
    heard[#heard + 1] = event.room
  end)
  for _, client in ipairs(stage) do
    client:on("home", function(home) heard[#heard + 1] = home.crate end)
  end
  me.run = 1
  stage:play_until(function()
    assert(stage[1]:get(crate).x > me.x + 0.95, "the pusher is drawn inside the crate")
    return me.x == 4
  end)
  stage:play(2)
  assert(#heard == 3 and heard[1] == "lobby" and heard[2] == crate and heard[3] == crate)
  assert(math.abs(stage[2]:get(crate).x - 5) < 0.011)
end)

story("an engine that is given the state only when a tick is rewound stays true", function()
  local restored = {}
  local stage, me, crate = yard(function(endpoint)
    local engine
    restored[endpoint] = 0
    endpoint:simulate({ "pusher", "crate" }, function(world, dt, tick)
      assert(tick.room == "lobby")
      if tick.rewound then
        engine, restored[endpoint] = {}, restored[endpoint] + 1
      end
      for id, it in world:entities() do
        assert(tick.rewound or math.abs(engine[id] - it.x) < 1e-5, "the state changed behind the engine's back")
      end
      push(world, dt, tick)
      for id, it in world:entities() do
        engine[id] = it.x
      end
    end)
  end)
  local before = restored[stage.server]
  me.run = 1
  stage:play(0.5)
  stage.server:teleport(crate, { x = 20 })
  stage:play(1)
  assert(restored[stage.server] == before + 1 and stage[2]:get(crate).x == 20)
end)

story("each pulse has one tick, and its owner hears the event before the server does", function()
  local stage, me = yard(function(endpoint)
    endpoint:simulate("crate", function() end)
    endpoint:simulate("pusher", function(it, _, tick)
      if it.whistle then
        it.breath = it.breath + 1
        tick:emit("toot", { breath = it.breath })
      end
    end)
  end)
  local heard = {}
  for name, endpoint in pairs { S = stage.server, A = stage[1], B = stage[2] } do
    endpoint:on("toot", function(toot, sender)
      assert(sender == stage[1]:id())
      heard[#heard + 1] = name .. toot.breath
    end)
  end
  for _ = 1, 2 do
    me.whistle = true
    stage:play(1)
    assert(not me.whistle)
  end
  assert(table.concat(heard, " ") == "A1 S1 B1 A2 S2 B2", table.concat(heard, " "))
end)

story("a function finds the others as of its tick, in a replay too", function()
  local checked = 0
  local stage, me = yard(function(endpoint)
    endpoint:simulate("crate", function(it, dt, tick) it.y = tick.time + dt end)
    endpoint:simulate("pusher", function(it, dt, tick)
      it.x = it.x + it.run * dt
      local crate = endpoint:get(tick.id + 1)
      if tick.time > 1.5 then
        assert(math.abs(crate.y - tick.time) < 0.006, ("%s at %s"):format(crate.y, tick.time))
        checked = checked + (tick.replay and 1 or 0)
      end
    end)
  end)
  for _, run in ipairs { 1, -1, 1, 0 } do
    me.run = run
    stage:play(0.3)
  end
  assert(checked > 10)
end)

story("kinds that cannot be stepped together are refused at the call", function()
  local server = rig.stage(schema, 0).server
  for words, kinds in pairs {
    ["at least one kind"] = {},
    ["one @simulated rate"] = { "pusher", "snail" },
    ["not @authoritative"] = { "pusher", "ghost" },
    ["named twice"] = { "crate", "crate" },
    ["`carte`"] = { "carte" },
  } do
    raises(words, server.simulate, server, kinds, push)
  end
end)

story("a mistake in a world's function is raised by update, and the game goes on", function()
  for words, mistake in pairs {
    ["not among the kinds"] = function(world) world:entities("snail") end,
    ["add @carried"] = function(world, id) world:get(id).paint = 1 end,
    ["NaN"] = function(world, id) world:get(id).x = 0 / 0 end,
    ["@server"] = function(_, _, tick) tick:emit("chat") end,
    ["with a colon"] = function(_, _, tick) tick.emit("home") end,
  } do
    local stage, me, crate = yard(together)
    stage.server:simulate({ "pusher", "crate" }, function(world, _, tick) mistake(world, crate, tick) end)
    raises(words, stage.play, stage, 1)
    together(stage.server)
    me.run = 1
    stage:play_until(function() return stage[2]:get(crate).is_home end)
  end
end)

print("all passed")
