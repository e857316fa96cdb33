-- Rooms' options, quick joins, requests and tickets, used carelessly too.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
typedef struct { float x, y; /* @position */ uint8_t gold; /* @server */ } player; // @entity
typedef struct { float x, y; /* @position */ } crate; // @entity @shared
typedef struct { uint8_t left; } receipt;
typedef struct { uint8_t price; } buy; // @event @reply receipt
typedef struct { uint8_t n; } wave; // @event
]]

local function count(...)
  local total = 0
  for _ in ... do
    total = total + 1
  end
  return total
end

story("options change one by one, and mistakes are named", function()
  local stage = rig.stage(schema, 1, { list_rooms = true })
  local server, client = stage.server, stage[1]
  assert(server:open_room("den", { max_clients = 2, password = "x", info = { map = "sea", round = 1, host = "\255" } }))
  assert(server:set_room("den", { password = false, keep = true, locked = true, info = { map = false, round = 2 } }))
  stage:play_until(function() return client:rooms()[2] end)
  for _, room in ipairs { client:rooms()[1], server:room("den") } do
    assert(room.name == "den" and room.clients == 0 and room.max_clients == 2 and room.locked and not room.has_password)
    assert(room.info.round == "2" and room.info.host == "\239\191\189" and not room.info.map)
  end
  assert(select(2, server:open_room("den")):find("open already"))
  assert(not server:set_room("attic", {}) and not server:close_room("attic") and not server:room("attic"))
  raises("a room has no option `size`", server.open_room, server, "a", { size = 2 })
  raises("must be text, not a table", server.set_room, server, "den", { info = { teams = {} } })
  raises("from 0 to 512", server.set_room, server, "den", { info = { motto = ("x"):rep(600) } })
  raises("must be a table", client.quick_join, client, "duel")
  raises("leave out the room", panzer.connect, "127.0.0.1:1", schema, { room = "a", quick_join = {} })
  raises("damaged", panzer.connect, "127.0.0.1:1", schema, { ticket = "hello" })
  assert(not server:room("a") and server:close_room("lobby", "bedtime"))
  stage:play(1)
  assert(select(2, client:status()) == "bedtime")
end)

story("a request ends once, whatever the rules do", function()
  local stage, ends, kept = rig.stage(schema, 1), {}, nil
  local server, client = stage.server, stage[1]
  local function buy(price)
    client:request("buy", { price = price }, function(reply, why) ends[#ends + 1] = reply and reply.left or why end)
  end
  buy(0)
  stage:play(0.2)
  server:on("buy", function(order, _, event)
    kept = order.price == 2 and event or kept
    assert(order.price ~= 3, "the till is broken")
    assert(order.price ~= 1 or server:reply(event, { left = 9 }) and not server:refuse(event, "twice"))
  end)
  for price = 1, 4 do
    buy(price)
  end
  raises("the till is broken", stage.play, stage, 0.2)
  assert(server:refuse(kept, "sold out"))
  stage:play(0.2)
  client:close()
  assert(table.concat(ends, "; ") == "the server's rules do not handle `buy`; 9; "
    .. "the server's rules have dropped the request; sold out; left the server", table.concat(ends, "; "))
end)

story("a request and an event are not mistaken for each other", function()
  local stage = rig.stage(schema, 1)
  raises("send it with `request`", stage[1].send, stage[1], "buy")
  raises("has no reply", stage[1].request, stage[1], "wave")
  stage.server:on("wave", function(_, _, event) stage.server:reply(event) end)
  stage[1]:send("wave")
  raises("is no request", stage.play, stage, 0.2)
end)

story("a game that ends without closing keeps its place, and one that closes does not", function()
  local stage, rejoined = rig.stage(schema, 1), nil
  local server, ticket = stage.server, stage[1]:ticket()
  local _, id = stage[1]:spawn("player", { x = 3 })
  stage:play(0.2)
  stage[1] = nil
  collectgarbage()
  stage:play(5)
  server:on("rejoin", function(client) server:get(id).gold = client + 6 end)
  local client = stage:connect { ticket = ticket .. "\n" }
  client:on("rejoin", function()
    for _, player in client:owned("player") do
      rejoined, player.x = player, player.x + 1
    end
  end)
  stage:play(0.5)
  assert(rejoined.gold == 7 and server:get(id).x == 4 and client:ticket() == ticket)
  client:close()
  stage:play(0.2)
  assert(not server:get(id) and not client:ticket())
end)

story("what is owned follows takes and releases in the same frame", function()
  local stage = rig.stage(schema, 1)
  local client, _, id = stage[1], stage.server:spawn("lobby", "crate")
  stage:play(0.2)
  assert(count(client:owned()) == 0 and client:take(id) and count(client:owned()) == 1)
  assert(count(client:owned("player")) == 0 and client:release(id) and count(client:owned()) == 0)
end)

print("all passed")
