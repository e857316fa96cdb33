-- The rules' checks fail closed: none is skipped, shadowed, or passed by raising an error.

local panzer = require "panzer"
local rig = dofile "lua/tests/rig.lua"

local schema = panzer.schema [[
  typedef struct { float x; } chest; // @entity @shared
  typedef struct { uint8_t n; } take; // @event
  typedef struct { uint8_t n; } leader; // @event
]]

local function fail()
  error("a mistake in the rules")
end

--- Plays on through errors, as `panzer serve` does, and returns how many there were.
local function play_through_errors(stage, seconds)
  local last, errors = stage.server:time() + seconds, 0
  while not pcall(stage.play_until, stage, function() return stage.server:time() >= last end) do
    errors = errors + 1
  end
  return errors
end

rig.story("a name that is both built in and in the schema must be qualified", function()
  local stage = rig.stage(schema, 1)
  rig.raises('"panzer.take" or "game.take"', stage.server.on, stage.server, "take", print)
  rig.raises('"panzer.leader" or "game.leader"', stage[1].on, stage[1], "leader", print)
end)

rig.story("an error in a handler refuses the spawn or the event, and returning false does not", function()
  for _, case in ipairs { { check = fail, passed = 0 }, { check = function() return false end, passed = 2 } } do
    local stage, passed, refused = rig.stage(schema, 2), 0, 0
    stage.server:on("spawn", case.check)
    stage.server:on("game.take", case.check)
    stage[1]:on("refused", function() refused = refused + 1 end)
    stage[2]:on("enter", function() passed = passed + 1 end)
    stage[2]:on("game.take", function() passed = passed + 1 end)
    stage[1]:spawn("chest")
    stage[1]:send("take")
    play_through_errors(stage, 1)
    assert(passed == case.passed and refused == 1 - case.passed / 2, passed)
  end
end)

rig.story("handling join_request turns approval on, and an error in it denies", function()
  local stage = rig.stage(schema, 0)
  local check = stage.server:on("join_request", function(client, request)
    if request.room == "vault" then
      stage.server:deny(client, "members only")
    elseif request.credential == "friend" then
      stage.server:accept(client)
    else
      fail()
    end
  end)
  local friend, stranger, refusal = stage:connect { password = "friend" }, stage:connect(), nil
  assert(play_through_errors(stage, 1) == 1)
  assert(friend:status() == "joined" and stranger:status() == "disconnected")

  friend:on("room_refused", function(_, reason, cause) refusal = cause .. ": " .. reason end)
  friend:change_room("vault")
  stage:play(1)
  assert(refusal == "denied: members only" and friend:room() == "lobby", refusal)

  stage.server:off("join_request", check)
  local latecomer = stage:connect()
  stage:play(1)
  assert(latecomer:status() == "joined")
end)

rig.story("a denial or an error that follows an acceptance still keeps the client out", function()
  for _, second_check in ipairs { fail, function(client, server) server:deny(client, "banned") end } do
    local stage, cause = rig.stage(schema, 0), nil
    stage.server:on("join_request", function(client) stage.server:accept(client) end)
    stage.server:on("join_request", function(client) second_check(client, stage.server) end)
    stage:connect():on("disconnect", function(_, why) cause = why end)
    play_through_errors(stage, 1)
    assert(cause == "denied" and stage.server:stats().clients == 0, cause)
  end
end)

rig.story("a password and a token together are an error at either end", function()
  local stage = rig.stage(schema, 0)
  rig.raises("not both", rig.stage, schema, 0, { password = "a", token_secret = ("k"):rep(32) })
  rig.raises("not both", stage.connect, stage, { password = "a", token = "b" })
end)

print("all passed")
