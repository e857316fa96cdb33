-- Nothing is lost or doubled: appends, kept arrays, closing, late hits and the times of spawns.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
typedef struct { uint8_t n; uint8_t bag[3]; /* @length n */ uint8_t gold; } player; // @entity
typedef struct { uint8_t n; uint8_t xs[4], ys[4]; /* @length n */ } path; // @entity
typedef struct { float x, y; /* @position */ } bullet; // @entity @lifetime 0.5
typedef struct { uint64_t bullet; } hit; // @event @to server
typedef struct { uint8_t bytes[8000]; } save; // @event @to server
]]

local function noise()
  local bytes = {}
  for index = 1, 8000 do
    bytes[index] = math.random(0, 255)
  end
  return { bytes = bytes }
end

story("an append counts once, however it is spelt", function()
  local stage = rig.stage(schema, 1)
  local appends = {
    function(it, x) it.bag[it.n + 1] = x it.n = it.n + 1 end,
    function(it, x) it.n = it.n + 1 it.bag[it.n] = x end,
    function(it, x) it.bag[it.n + 1] = x end,
    function(it, x) it.bag[#it.bag + 1] = x end,
    function(it, x) local n = it.n + 1 it.bag[n], it.n = x, n end,
    function(it, x) table.insert(it.bag, x) end,
  }
  for first, one in ipairs(appends) do
    for second, other in ipairs(appends) do
      local me, id = stage[1]:spawn("player", { bag = { 1 } })
      one(me, 2)
      if first == 3 and second == 2 then
        stage:play(0.01) -- Within one frame, these two read as the first spelling.
      end
      other(me, 3)
      stage:play(0.1)
      assert(table.concat(stage.server:get(id).bag) == "123", ("%d then %d gave %s"):format(first, second, me.bag))
    end
  end
  local path = stage[1]:spawn("path")
  for step = 1, 2 do
    path.xs[path.n + 1] = step
    path.ys[path.n + 1] = 2 * step
    path.n = path.n + 1
  end
  stage:play(0.1)
  assert(table.concat(path.xs) .. table.concat(path.ys) == "1224")
end)

story("an array that was kept is still heard among a thousand, even as its entity changes", function()
  local stage, bags, ids = rig.stage(schema, 1), {}, {}
  for index = 1, 1000 do
    local player, id = stage[1]:spawn("player")
    bags[index], ids[index] = player.bag, id
  end
  stage:play(3)
  for index, bag in ipairs(bags) do
    bag[1] = index % 200
  end
  stage:play(3)
  for index, id in ipairs(ids) do
    assert(stage.server:get(id).bag[1] == index % 200)
  end
end)

story("close delivers what was sent, or says that it has not", function()
  for count, is_delivered in pairs { [0] = true, [3] = true, [40] = false } do
    local stage, arrived, cause = rig.stage(schema, 1), 0, nil
    stage.server:on("save", function() arrived = arrived + 1 end)
    stage.server:on("leave", function(_, _, _, why) cause = why end)
    stage[1]:set_link("bad")
    stage:play(1)
    for _ = 1, count do
      stage[1]:send("save", noise())
    end
    assert(stage[1]:close() == is_delivered and stage[1]:close() == is_delivered)
    stage:play(1)
    assert((arrived == count) == is_delivered and cause == "left", arrived)
  end
  local stage = rig.stage(schema, 1)
  stage[1]:set_link("far")
  stage[1]:send("hit")
  stage.server:close()
  assert(not stage[1]:close())
end)

story("closing a server saves everyone with their last writes, even if a handler fails", function()
  local stage, saved = rig.stage(schema, 2), {}
  local host = stage[1]:spawn("player")
  stage[2]:spawn("player", { gold = 2 })
  stage:play(1)
  stage.server:on("leaving", function(client)
    saved[#saved + 1] = stage.server:get(stage.server:client(client).owned[1]).gold
    assert(#saved > 1, "the disk is full")
  end)
  host.gold = 1
  stage[1]:close()
  raises("the disk is full", stage.server.close, stage.server)
  assert(table.concat(saved) == "12")
end)

story("a spawn has its time, and a hit counts once though its bullet has ended on the way", function()
  local stage, verdicts, told = rig.stage(schema, 1), {}, nil
  local server, client = stage.server, stage[1]
  client:set_link("far")
  stage:play(3)
  server:on("spawn", function(_, _, _, _, event) told = event.time end)
  server:on("hit", function(hit, sender)
    local is_fair = server:owner(hit.bullet) == sender and server:kind(hit.bullet) == "bullet"
    verdicts[#verdicts + 1] = tostring(is_fair and server:despawn(hit.bullet))
  end)
  local _, id = client:spawn("bullet")
  local made = client:server_time()
  stage:play(0.48)
  client:send("hit", { bullet = id })
  client:send("hit", { bullet = id })
  stage:play(0.5)
  assert(math.abs(told - made) < 0.02 and table.concat(verdicts, " ") == "true false")
end)

print("all passed")
