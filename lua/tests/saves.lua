-- Saving, restarting, recording and replaying, used carelessly too.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local FIRST = [[
typedef struct { float x, y; /* @position */ uint8_t gold; /* @server */ } player; // @entity
typedef struct { float x, y; /* @position */ uint8_t loot; } chest; // @entity @shared
typedef struct { uint8_t n; } wave; // @event
]]
local schema = panzer.schema(FIRST)
local grown = panzer.schema(FIRST:gsub("uint8_t loot;", "uint8_t loot; uint8_t lock; /* @since 2 @default 3 */") .. [[
typedef struct { uint8_t n; } dance; // @event @since 2
typedef struct { uint8_t n; } tip; // @event @since 2 @reply wave
typedef struct { float x, y; /* @position */ } pet; // @entity @since 2
]])

local function read(path)
  local file = assert(io.open(path, "rb"))
  return file:read("*a"), file:close()
end

story("a save loads whole or not at all", function()
  local server, loaded = rig.stage(schema, 0).server, {}
  local _, id = server:spawn("cave", "chest", { x = 4, loot = 9 })
  server:get(id).loot = 10
  local save = assert(server:save("cave"))
  assert(select(2, server:save("attic")):find("attic"))
  assert(select(2, server:load("copy", save)):find("exists already"))
  assert(select(2, server:load("copy", save:sub(1, -2))):find("ends too soon"))
  assert(select(2, server:load("copy", "")) and not server:room("copy"))
  assert(select(2, server:load("copy", "cave.save")):find("and not its name"))
  raises("takes only a room", server.save, server, "cave", "cave.save")
  raises("is the file there", server.load, server, "copy", nil)
  raises("did you mean `renumber`", server.load, server, "copy", save, { renumbr = true })

  server:on("room_load", function(room, seconds) loaded[room] = seconds end)
  local is_done, new_ids = server:load("copy", save, { renumber = true })
  assert(is_done and server:get(new_ids[id]).loot == 10 and server:room_of(new_ids[id]) == "copy")
  server:update()
  assert(loaded.copy == 0)

  local newer = rig.stage(grown, 0).server
  assert(newer:load("cave", save, #save) == true and newer:get(id).loot == 10 and newer:get(id).lock == 3)
end)

story("layers keep their names in a save", function()
  local server, other = rig.stage(schema, 0).server, rig.stage(schema, 1)
  local _, id = server:spawn("lobby", "chest")
  server:set_entity_layers(id, { "ghosts" })
  other.server:set_client_layers(other[1]:id(), { "elves" })
  assert(other.server:load("lobby", server:save("lobby")))
  other:play(1)
  assert(not other[1]:get(id))
  other.server:set_client_layers(other[1]:id(), { "ghosts" })
  other:play_until(function() return other[1]:get(id) end)
end)

story("a newer client plays with an older server", function()
  local stage, cause = rig.stage(schema, 0), nil
  local client = panzer.connect(stage.server:address(), grown, { network = stage.net })
  stage[1] = client
  stage:play_until(function() return client:id() end)
  assert(client:schema_version() == 1 and stage.server:client(client:id()).schema_version == 1)
  assert(client:send("wave") and not client:send("dance"))
  assert(not client:request("tip", function(_, _, why) cause = why end) and cause == "schema")
  raises("has no `pet`", client.spawn, client, "pet")
end)

story("players carry on with the next server", function()
  local folder, heard = os.tmpname(), {}
  os.remove(folder)
  local stage = rig.stage(schema, 1, { state = folder })
  local address, client = stage.server:address(), stage[1]
  local me, id = client:spawn("player", { x = 1 })
  stage:play(1)
  stage.server:get(id).gold = 7
  stage.server:on("leaving", function() heard[#heard + 1] = "leaving" end)
  stage.server:close()

  stage.server = assert(panzer.bind(address, grown, { network = stage.net, state = folder }))
  for _, name in ipairs { "room_open", "room_load", "join", "rejoin" } do
    stage.server:on(name, function() heard[#heard + 1] = name end)
  end
  me.x = 2
  stage:play(5)
  assert(table.concat(heard, " ") == "room_load rejoin" and client:status() == "joined")
  assert(me.gold == 7 and stage.server:get(id).x == 2)
  stage.server:close()
  for _, name in ipairs { "/state", "/key", "/lock", "" } do
    assert(os.remove(folder .. name))
  end
end)

story("a recording is watched in both directions, and played on from", function()
  local stage, path, waves = rig.stage(schema, 1), os.tmpname(), {}
  local server = stage.server
  local chest, id = server:spawn("lobby", "chest")
  assert(server:record("lobby", path))
  for loot = 1, 4 do
    stage:play(1)
    chest.loot = loot
    stage[1]:send("wave", { n = loot })
  end
  stage:play(1)
  server:close()
  assert(select(2, rig.stage(schema, 1).server:record("lobby", path)):find("is not replaced"))
  local bytes = read(path)
  os.remove(path)

  assert(select(2, panzer.replay("nonsense", schema)) and select(2, panzer.replay(bytes, panzer.tanks())))
  raises("is the file there", panzer.replay, nil, schema)
  local replay = assert(panzer.replay(bytes, grown))
  replay:on("wave", function(wave) waves[#waves + 1] = wave.n end)
  replay:set_speed(2)
  while replay:time() < replay:duration() do
    replay:update(0.1)
  end
  assert(table.concat(waves) == "1234" and replay:get(id).loot == 4 and replay:room() == "lobby")
  replay:seek(2.5)
  assert(replay:get(id).loot == 2 and math.abs(replay:time() - 2.5) < 1e-3 and #waves == 4)
  raises("from 0 to 64", replay.set_speed, replay, -1)
  raises("belongs to", function() replay:get(id).loot = 1 end)

  local other = rig.stage(schema, 0).server
  assert(other:load("again", replay:save()) and other:get(id).loot == 2)
  replay:close()
  replay:update()
  raises("is closed", replay.seek, replay, 0)
end)

story("a client replays its last seconds", function()
  local stage = rig.stage(schema, 1)
  raises("give it the setting `history`", stage[1].replay, stage[1])
  local client = stage:connect { history = 2 }
  local chest, id = stage.server:spawn("lobby", "chest")
  for loot = 1, 6 do
    chest.loot = loot
    stage:play(1)
  end
  local replay = client:replay()
  replay:seek(replay:duration() - 1.5)
  assert(replay:duration() < 2.1 and replay:get(id).loot == 5 and client:get(id).loot == 6)
end)

print("all passed")
