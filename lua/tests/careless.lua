-- What games do without thinking, and what they cannot foresee.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
typedef struct { float x, y; /* @position */ int32_t fuel; uint8_t hp; /* @server */ } car; // @entity
typedef struct { uint8_t slots[4]; int32_t gold; char name[4]; } bag; // @entity
typedef struct { uint64_t target; char text[8]; } say; // @event
]]

local function count(...)
  local total = 0
  for _ in ... do
    total = total + 1
  end
  return total
end

story("a call on what has gone, or on an id that a player made up, is false and does nothing", function()
  local stage = rig.stage(schema, 2)
  local server, gone = stage.server, stage[1]:id()
  local _, id = stage[1]:spawn("car")
  stage:play_until(function() return server:get(id) end)
  local car, info = server:get(id), server:client(gone)
  car.hp = 1
  assert(server:kick(gone, "a\0\255") and not server:get(id) and not server:client(gone))
  stage:play_until(function() return stage[1]:status() == "disconnected" end)

  local crate = server:spawn("lobby", "car")
  for _, bad in ipairs { gone, 0, -1, 0.5, 2 ^ 60, 0 / 0, 2ULL ^ 63 } do
    assert(not (server:kick(bad, "") or server:accept(bad) or server:send(bad, "say") or server:client(bad)))
    assert(not (server:transfer(crate, bad) or server:set_client_layers(bad, {})))
    bad = bad == gone and id or bad
    assert(not (server:get(bad) or server:despawn(bad) or server:teleport(bad) or server:transfer(bad, nil)))
    assert(not (server:set_entity_layers(bad, {}) or server:set_visibility(stage[2]:id(), bad, true)))
  end
  assert(not server:send(car, "say") and info.stats.rtt == 0 and car.hp == 1)
  assert(stage[1]:send("say") == false and stage[1]:spawn("car") == nil and not stage[1]:despawn(id))
  assert(count(stage[1]:entities()) == 0 and select(2, stage[1]:status()):find("a\u{fffd}\u{fffd}"))
  raises("wait until it has joined", stage[1].send, stage:connect(), "say")
  raises("not nil", server.despawn, server, nil)
end)

story("an error in one handler skips no other, and is raised once", function()
  local stage, heard = rig.stage(schema, 1), {}
  stage.server:on("say", function(say) assert(say.target ~= 1, "boom") end)
  stage.server:on("say", function(say) heard[#heard + 1] = say.target end)
  stage[1]:send("say", { target = 1 })
  stage[1]:send("say", { target = 2 })
  raises("boom", stage.play_until, stage, function() end)
  assert(table.concat(heard) == "12")
  stage.server:update()
end)

story("a bad write to an array raises once, and loses no other write", function()
  local stage = rig.stage(schema, 2)
  local bag, id = stage[1]:spawn("bag")
  bag.gold, bag.slots[1] = 5, 9
  table.insert(bag.slots, 7)
  raises("has the indices 1 to 4, not 5", stage[1].update, stage[1])
  stage:play_until(function() return stage[2]:get(id) end)
  assert(#bag.slots == 4 and stage[2]:get(id).gold == 5 and stage[2]:get(id).slots[1] == 9)
end)

story("an event and a despawn follow the writes before them, even through an array that was kept", function()
  local stage, found = rig.stage(schema, 2), {}
  local bag, id = stage[1]:spawn("bag")
  local slots = bag.slots
  stage:play_until(function() return stage[2]:get(id) end)
  stage[2]:on("say", function() found[1] = stage[2]:get(id).slots[2] end)
  stage[2]:on("despawn", function(_, _, last) found[2] = last.gold end)
  slots[2] = 3
  stage[1]:send("say")
  stage:play_until(function() return found[1] end)
  bag.gold = 4
  stage[1]:despawn(bag)
  stage:play_until(function() return found[2] end)
  assert(found[1] == 3 and found[2] == 4)
end)

story("the rules save and keep what a client has as it closes from a handler", function()
  local stage, saved = rig.stage(schema, 2), nil
  local car, id = stage[1]:spawn("car")
  stage.server:on("leaving", function(client, room, _, cause)
    local kept = stage.server:get(stage.server:client(client).owned[1])
    saved, kept.hp = ("%s %s %d"):format(room, cause, kept.fuel), 7
    stage.server:transfer(kept, nil)
  end)
  stage[1]:on("say", function()
    car.fuel = 9
    stage[1]:close()
  end)
  stage[1]:on("say", error)
  stage.server:send("lobby", "say")
  stage:play_until(function() return saved and stage[2]:get(id) and stage[2]:get(id).hp == 7 end)
  assert(saved == "lobby left 9", saved)
end)

story("writes to an entity that was taken away are dropped, but not to one never had", function()
  local stage = rig.stage(schema, 2)
  local car, id = stage[1]:spawn("car", { fuel = 1 })
  stage:play_until(function() return stage[2]:get(id) end)
  stage.server:transfer(id, nil)
  stage:play_until(function() return not stage[1]:owner(id) end)
  car.fuel = 2
  assert(car.fuel == 1 and not stage[1]:despawn(car) and not stage[1]:teleport(car))
  raises("someone else", stage[2].despawn, stage[2], id)
end)

story("a loop visits what was there when it began and still is", function()
  local client, turns = rig.stage(schema, 1)[1], 0
  for _ = 1, 5 do
    client:spawn("car")
  end
  for id in client:entities("car") do
    turns = turns + 1
    client:spawn("car")
    client:despawn(id + 1)
    assert(count(client:entities("car")) >= 5)
  end
  assert(turns == 3, turns)
end)

story("the last seat goes to one of two who are both accepted", function()
  local stage, answers = rig.stage(schema, 0, { approve_joins = true, max_clients = 1 }), {}
  stage.server:on("join_request", function(client) answers[#answers + 1] = client end)
  stage:connect()
  stage:connect()
  stage:play_until(function() return answers[2] end)
  assert(stage.server:accept(answers[1]) and not stage.server:accept(answers[2]))
end)

story("a schema's own `leaving` needs its prefix", function()
  local stage, heard = rig.stage(panzer.schema "typedef struct { int n; } leaving; // @event", 1), nil
  rig.raises("game.leaving", stage.server.on, stage.server, "leaving", print)
  stage.server:on("game.leaving", function(event) heard = event.n end)
  stage.server:on("panzer.leaving", print)
  stage[1]:send("leaving", { n = 3 })
  stage:play_until(function() return heard == 3 end)
end)

story("any bytes can be made safe, and an entity prints its fields", function()
  assert(panzer.text("Zoë", 3) == "Zo" and panzer.text(("Zoë"):sub(1, 3)) == "Zo\u{fffd}")
  assert(panzer.text("ab", 0) == "")
  local server = rig.stage(schema, 0).server
  local printed = tostring((server:spawn("lobby", "bag", { gold = 2 ^ 30, name = "Al" })))
  assert(printed == 'bag 1 { slots = { 0, 0, 0, 0 }, gold = 1073741824, name = "Al" }', printed)
  raises("from 0 to 1", server.as_of, server, 2)
end)

story("the module survives being reloaded, and takes a schema from before", function()
  local stage = rig.stage(schema, 1)
  for name in pairs(package.loaded) do
    package.loaded[name] = not name:find("^panzer") and package.loaded[name] or nil
  end
  collectgarbage()
  stage[2] = require("panzer").connect((stage.server:address():gsub("127.0.0.1", "localhost")), schema, {
    network = stage.net,
  })
  stage:play_until(function() return stage[2]:id() end)
end)

print("all passed")
