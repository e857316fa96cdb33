-- Shared things, secrets, lists, rooms and steps.

local panzer = require "panzer"
local rig = dofile "lua/tests/rig.lua"
local story, raises = rig.story, rig.raises

local schema = panzer.schema [[
  typedef struct { uint16_t what; uint8_t many; /* @default 1 */ } item;
  typedef struct {
    float x, y; // @position
    uint16_t code; // @owner-only
    uint8_t count;
    item bag[4]; // @length count
  } chest; // @entity @shared
  typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } puck; // @entity
  typedef struct {
    float x, y; // @position
    uint8_t n;
    uint8_t boots[3]; // @length n
  } walker; // @entity @simulated 60
  typedef struct { uint8_t n; float xs[3], ys[3]; /* @length n */ } path; // @event
  typedef struct { uint8_t n; char names[3][8]; /* @length n */ } room; // @event
]]

local function whats(list)
  local all = {}
  for index, item in ipairs(list) do
    all[index] = item.what
  end
  return table.concat(all, " ")
end

story("a list is a Lua list, and its length follows it", function()
  local stage = rig.stage(schema, 2)
  local mine, id = stage[1]:spawn("chest", { bag = { { what = 1 }, { what = 2, many = 9 } } })
  table.insert(mine.bag, 1, { what = 3 })
  assert(mine.count == 3 and panzer.copy(mine).count == 3)
  stage:play(0.5)
  local seen = stage[2]:get(id)
  assert(whats(seen.bag) == "3 1 2" and seen.count == 3 and seen.bag[1].many == 1 and seen.bag[3].many == 9)
  mine.bag[3].many, mine.bag[4] = 8, { what = 4 }
  table.remove(mine.bag, 1)
  stage:play(0.5)
  assert(tostring(seen.bag) == "{ { what = 1, many = 1 }, { what = 2, many = 8 }, { what = 4, many = 1 } }")
  mine.count = 1
  mine.count = 2
  stage:play(0.5)
  assert(whats(seen.bag) == "1 0")
  mine.bag = {}
  stage:play(0.5)
  assert(tostring(seen):find("count = 0, bag = {}", 1, true))
end)

story("an element keeps its values when it is moved, and a template is never changed", function()
  local stage, SWORD = rig.stage(schema, 0), { what = 7 }
  local from = stage.server:spawn("lobby", "chest", { bag = { { what = 1 }, { what = 2 } } })
  local to = stage.server:spawn("lobby", "chest")
  local item = table.remove(from.bag, 1)
  stage:play(0.1)
  for _, each in ipairs { item, SWORD, SWORD, from.bag[1] } do
    table.insert(to.bag, each)
  end
  table.insert(from.bag, from.bag[1])
  stage:play(0.1)
  to.bag[2].what, to.bag[4].what, from.bag[2].what = 8, 9, 3
  stage:play(0.1)
  assert(whats(to.bag) == "1 8 7 9" and whats(from.bag) == "2 3" and SWORD.what == 7 and SWORD.many == nil)
  from.bag, to.bag = to.bag, from.bag
  stage:play(0.1)
  assert(whats(from.bag) == "1 8 7 9" and whats(to.bag) == "2 3")
end)

story("a mistake in a list is named, once", function()
  local stage = rig.stage(schema, 1)
  local client = stage[1]
  local chest = client:spawn("chest", { bag = { {} } })
  raises("`chest.bag[1]` has no field `wat`; did you mean `what`?", function() chest.bag[1].wat = 1 end)
  raises("`chest.bag` is a list with no gaps", function() chest.bag[3] = {} end)
  raises("its list holds 0 to 4", function() chest.count = 5 end)
  raises("`chest.bag` holds at most 4", client.spawn, client, "chest", { bag = { {}, {}, {}, {}, {} } })
  raises("must be equally long", client.send, client, "path", { xs = { 1, 2 }, ys = { 1 } })
  table.insert(chest.bag, { what = 1e9 })
  raises("does not fit", client.update, client)
  chest.x = 5
  for what = 2, 5 do
    table.insert(chest.bag, { what = what })
  end
  raises("`chest.bag` holds at most 4", client.update, client)
  stage:play(0.5)
  assert(whats(chest.bag) == "0" and chest.count == 1 and chest.x == 5)
end)

story("events have lists, a schema's `room` is told from the built-in one, and a function reads a list", function()
  local stage, heard, room = rig.stage(schema, 2), nil, nil
  stage[2]:on("game.room", function(contents) heard = contents end)
  stage[1]:on("panzer.room", function(name) room = name end)
  stage[1]:send("room", { names = { "Ann", "Bo" } })
  stage[1]:simulate("walker", function(it) it.x = #it.boots end)
  local walker = stage[1]:spawn("walker", { boots = { 5, 6 } })
  stage:play(0.5)
  assert(heard.n == 2 and table.concat(heard.names) == "AnnBo" and walker.x == 2)
  stage[1]:change_room("cave")
  stage:play(0.5)
  assert(room == "cave")
end)

story("the rules refuse a take, and a loser's writes are dropped", function()
  local stage, refused = rig.stage(schema, 3), {}
  local chest, id = stage.server:spawn("lobby", "chest", { code = 77 })
  stage.server:on("take", function(_, client) return client ~= stage[1]:id() end)
  stage:play(0.5)
  for index, client in ipairs(stage) do
    client:on("refused", function() refused[#refused + 1] = index end)
    assert(index == 3 or client:take(id))
  end
  stage[1]:get(id).x, stage[2]:get(id).x = 1, 2
  stage:play(0.5)
  assert(not stage[3]:take(id) and not stage[1]:release(id))
  stage[1]:get(id).x, stage[3]:get(id).x = 1, 3
  stage:play(0.5)
  assert(table.concat(refused) == "13" and chest.x == 2 and stage[2]:get(id).code == 77 and stage[1]:get(id).code == 0)
  table.insert(stage[2]:get(id).bag, { what = 5 })
  assert(stage[2]:release(id) and not stage[2]:owner(id))
  stage:play(0.5)
  assert(whats(stage[3]:get(id).bag) == "5" and not stage.server:owner(id))
  raises("`puck` is not @shared", stage[1].take, stage[1], (stage[1]:spawn("puck")))
end)

story("rooms are changed and listed, and have leaders", function()
  local stage, log = rig.stage(schema, 2, { list_rooms = true, max_clients_per_room = 2 }), {}
  local first, second = stage[1], stage[2]
  second:on("leader", function(id) log[#log + 1] = "leader " .. id end)
  second:on("room_refused", function(room, _, cause) log[#log + 1] = room .. " " .. cause end)
  assert(second:leader() == first:id() and stage.server:change_room(first:id(), "cave"))
  stage:connect { room = "cave" }
  stage:play_until(function() return (second:rooms()[1] or {}).clients == 2 and second:rooms()[1].name == "cave" end)
  assert(select(2, stage.server:change_room(second:id(), "cave")):find("is full"))
  second:change_room("cave")
  stage:play(0.5)
  assert(table.concat(log, ", ") == "leader 2, cave full" and stage.server:leader("cave") == first:id())
end)

story("steps are fixed, and go on after an error, a stall and a cancel", function()
  local stage, steps = rig.stage(schema, 1), 0
  local server, puck = stage.server, stage.server:spawn("lobby", "puck", { vx = 3 })
  server:every(1 / 30, function(dt) steps, puck.x = steps + 1, puck.x + puck.vx * dt end)
  local faulty
  faulty = server:every(0.5, function()
    server:cancel(faulty)
    error("once")
  end)
  raises("once", stage.play, stage, 1)
  stage:play(1.51)
  assert(steps == 60 and math.abs(puck.x - 6) < 0.11, steps .. " " .. puck.x)
  stage.net:advance(5)
  server:update()
  assert(steps == 67 or steps == 68, steps)
  raises("must be from 0.001", server.every, server, 0, print)
end)

story("a network is refused what makes no sense, and a server has a monitor", function()
  raises("whole number", panzer.network, 0.5)
  raises("0 or more seconds", function() panzer.network():advance(-1) end)
  raises("expected a network", panzer.connect, "localhost", schema, { network = {} })
  local server = assert(panzer.bind("127.0.0.1:0", schema, { monitor = "127.0.0.1:0" }))
  assert(server:monitor_address():find("^127%.0%.0%.1:[1-9]"))
  assert(not panzer.bind("127.0.0.1:0", schema, { monitor = server:monitor_address() }))
end)

rig.story("an invite means an encrypted link, and one that is cut short says so", function()
  local stage = rig.stage(panzer.tanks(), 0, { require_encryption = true, public_address = "game.example" })
  local invite, config = stage.server:invite(), { network = stage.net }
  assert(invite:find("^panzer://game%.example:%d+#1%.") and stage.server:code() == nil, invite)
  rig.raises("cut short", panzer.connect, invite:sub(1, -2), panzer.tanks(), config)
  local bare, invited = stage:connect(), panzer.connect(invite .. "\n", panzer.tanks(), config)
  stage[2] = invited
  stage:play_until(function() return invited:id() and bare:status() == "disconnected" end)
end)

print("all passed")
