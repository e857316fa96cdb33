-- The module's behaviour, on loopback. Run from the repository's root.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
#define WHEELS 2
typedef struct { float spin; bool grounded; } wheel;
// @entity
typedef struct {
  float x, y;   // @position @max-speed 50
  float vx, vy; // @velocity x
  uint16_t hp;  // @server @default 100
  wheel wheels[WHEELS];
  int16_t grid[2][2];
  int tilt : 5, gear : 7;
  uint64_t account;
  char name[8];
} car;
// @event
typedef struct { char text[16]; } join;
]]

local server = assert(panzer.bind("127.0.0.1:0", schema))
local alice, bob = panzer.connect(server:address(), schema), panzer.connect(server:address(), schema)

local function play_until(done)
  local deadline = server:time() + 30
  while not done() do
    assert(server:time() < deadline, "it never happened")
    alice:update()
    bob:update()
    server:update()
    server:wait()
  end
end

story("encoding gives C's bytes, and bad values name their field", function()
  local tanks = panzer.tanks()
  assert(tanks:encode("player_action", { id = 258, action = 7 }) == "\4\0\2\1\7\0")
  local car = schema:decode("car", schema:encode("car", { tilt = -16, gear = 63, account = 2ULL ^ 63 + 1 }))
  assert(car.tilt == -16 and car.gear == 63 and car.account == 2ULL ^ 63 + 1 and car.hp == 100)
  raises("did you mean `hp`", schema.encode, schema, "car", { hpp = 1 })
  raises("16 does not fit `car.tilt`", schema.encode, schema, "car", { tilt = 16 })
  raises("`car.wheels[2].spin` holds a number", schema.encode, schema, "car", { wheels = { {}, { spin = "" } } })
  raises("does not fit `car.name`", schema.encode, schema, "car", { name = "Alexandra" })
  raises("only 1 were given", schema.decode, schema, "car", "x")
  raises("no setting `rom`", panzer.connect, server:address(), schema, { rom = "x" })
  assert(panzer.schema("typedef struct { char only; } car;"):size("car") == 1 and schema:size("car") > 1)
end)

play_until(function() return alice:id() and bob:id() end)
local me, id = alice:spawn("car", { name = "Alice", vx = 2, account = 2ULL ^ 60 })

story("an entity that is not written coasts, and writes reach the others", function()
  play_until(function() return me.x > 0.1 and bob:get(id) end)
  local seen = assert(bob:get(id))
  me.wheels[2].grounded, me.name = true, "Al"
  play_until(function() return seen.wheels[2].grounded and seen.name == "Al" end)
  me.grid[2][1] = -7
  play_until(function() return seen.grid[2][1] == -7 end)
  raises("someone else", function() seen.x = 1 end)
  me.grid[1][1] = 1e6
  raises("`car.grid[1][1]`", alice.update, alice)
  assert(me.grid[1][1] == 0 and bob:owner(id) == alice:id() and bob:newest(id).name == "Al")
end)

story("the server's writes and corrections show in a live entity", function()
  local caught
  server:get(id).hp = 5
  server:on("too_fast", function(entity) caught = entity end)
  me.x = 1e5
  play_until(function() return me.hp == 5 and caught == id and me.x < 1e4 end)
end)

story("a steady frame makes no garbage", function()
  local function garbage()
    collectgarbage("stop")
    local before = collectgarbage("count")
    for _ = 1, 200 do
      me.y = me.y + 1e-4
      alice:update()
      bob:update()
      server:update()
      for _, car in bob:entities("car") do
        assert(car.name == "Al" and bob:stats().rtt >= 0)
      end
    end
    local made = collectgarbage("count") - before
    collectgarbage("restart")
    return made
  end
  -- The JIT's own traces count as memory, so it gets time to settle.
  play_until(function() return garbage() == 0 end)
end)

story("layers and exceptions decide who sees what", function()
  server:set_kind_layers("car", {})
  play_until(function() return not bob:get(id) end)
  server:set_entity_layers(id, { "red" })
  server:set_client_layers(assert(bob:id()), { "red" })
  play_until(function() return bob:get(id) end)
  server:set_visibility(assert(bob:id()), id, false)
  play_until(function() return not bob:get(id) end)
  server:set_visibility(assert(bob:id()), id, nil)
  server:transfer(id, assert(bob:id()))
  play_until(function() return bob:owner(id) == bob:id() end)
  assert(server:client(assert(bob:id())).owned[1] == id)
  assert(#server:clients("lobby") == 2 and server:rooms()[1] == "lobby")
end)

story("a game event may share a built-in name, can be dropped, and outlives a close", function()
  raises('"game.join"', bob.on, bob, "join", print)
  local heard, cause = {}, nil
  bob:on("game.join", function(event) heard[#heard + 1] = event.text end)
  server:on("game.join", function(contents, _, event)
    if contents.text == "spoiler" then
      server:drop_event(event)
    end
  end)
  server:on("leave", function(_, _, _, why) cause = why end)
  alice:send("join", { text = "spoiler" })
  alice:send("join", { text = "bye" })
  alice:close()
  play_until(function() return heard[1] end)
  assert(#heard == 1 and heard[1] == "bye")
  play_until(function() return cause end)
  assert(cause == "left", cause)
end)

story("a token and the game's approval let a client in, and a kick tells it why", function()
  local secret = ("\0s"):rep(16)
  server:close()
  server = assert(panzer.bind("127.0.0.1:0", schema, { token_secret = secret, approve_joins = true }))
  server:on("join_request", function(client, request)
    assert(request.player == "bob")
    server:accept(client)
  end)
  bob = panzer.connect(server:address(), schema, { token = panzer.issue_token(secret, "bob", "duel", 600) })
  play_until(function() return bob:room() == "duel" end)
  server:kick(assert(bob:id()), "bedtime")
  play_until(function() return bob:status() == "disconnected" end)
  assert(select(2, bob:status()):find("bedtime"))
end)

story("views, smoothing, links, teleports, the server's events and a shutdown all take effect", function()
  server:close()
  server = assert(panzer.bind("127.0.0.1:0", schema, { view_radius = 10 }))
  bob = panzer.connect(server:address(), schema)
  local far, far_id = server:spawn("lobby", "car", { x = 500, vx = 1 })
  play_until(function() return bob:id() end)
  bob:set_view(500, 0)
  play_until(function() return bob:get(far_id) end)
  bob:set_smoothing("car", "interpolated", 0.9)
  play_until(function() return far.x - bob:get(far_id).x > 0.8 end)
  bob:set_smoothing("car", "extrapolated")
  bob:set_view(far_id)
  server:teleport(far, { x = 900, vx = 0 })
  play_until(function() return (bob:get(far_id) or {}).x == 900 end)

  local heard = {}
  bob:on("game.join", function(event) heard[#heard + 1] = event.text end)
  for _, to in ipairs { bob:id(), "lobby", far } do
    server:send(to, "join", { text = type(to) })
  end
  play_until(function() return #heard == 3 end)
  bob:set_link("300,0,0")
  play_until(function() return bob:stats().rtt > 0.15 end)
  server:shut_down("closing time")
  play_until(function() return server:is_empty() and bob:status() == "disconnected" end)
  assert(select(2, bob:status()):find("closing time"))
end)

print("all passed")
