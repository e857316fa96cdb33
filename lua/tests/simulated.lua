-- Simulated entities through the module, with the mistakes that a function can make.

local panzer = require "panzer"
local rig = require "tests.rig"
local raises, story = rig.raises, rig.story

local schema = panzer.schema [[
// @entity @simulated 60 @authoritative
typedef struct {
  float at[2];  // @position
  int8_t run;   // @input @range -1 1
  uint8_t hat;
} walker;
typedef struct { float x, y; /* @position */ } bullet; // @entity @lifetime 30
// @entity
typedef struct { float x, y; /* @position @step 0.01 */ float vx, vy; /* @velocity x @step 0.01 */ } dart;
typedef struct { uint64_t target; } shot; // @event @to server
]]

local function walk(it, dt) it.at[1] = math.min(it.at[1] + 10 * it.run * dt, 2) end

--- Two clients and a server that all have `walk`, and the first client's walker.
local function walking()
  local stage = rig.stage(schema, 2)
  for _, endpoint in ipairs { stage.server, stage[1], stage[2] } do
    endpoint:simulate("walker", walk)
  end
  return stage, stage[1]:spawn("walker", { run = 1 })
end

story("every end runs the function, and so does as_seen", function()
  local stage, me, id = walking()
  stage:play_until(function() return me.at[1] == 2 and stage[2]:get(id) and stage[2]:get(id).at[1] == 2 end)
  local seen
  stage.server:on("shot", function(shot, _, event) seen = stage.server:as_seen(event, shot.target) end)
  stage[2]:send("shot", { target = id })
  stage:play_until(function() return seen and stage.server:newest(id).at[1] == 2 end)
  assert(math.abs(seen.at[1] - 2) < 0.05, seen.at[1])
end)

story("as_seen differs from the sender's screen only by rounding, however long its frames are", function()
  local stage, speed, drawn, checked = rig.stage(schema, 1), 6, {}, 0
  local rounding = 0.01 / 2 + speed * 0.00025
  local dart, id = stage[1]:spawn("dart", { x = 0.123, vx = speed })
  stage.server:on("shot", function(shot, _, event)
    checked = checked + 1
    local off = math.abs(stage.server:as_seen(event, shot.target).x - drawn[checked])
    assert(off <= rounding, off)
  end)
  for frame = 1, 100 do
    stage.net:advance(frame % 17 * 0.0071 + 0.001)
    stage[1]:update()
    drawn[frame] = dart.x
    stage[1]:send("shot", { target = id })
    stage.server:update()
  end
  stage:play_until(function() return checked == #drawn end)
end)

story("a function's mistake is raised by that end's update, and the game goes on", function()
  local mistakes = {
    boom = function() error("boom") end,
    ["add @carried"] = function(it) it.hat = 1 end,
    ["NaN"] = function(it) it.at[1] = 0 / 0 end,
    ["use `tick.id`"] = function(it) panzer.id(it) end,
    ["`hta`"] = function(it) it.hta = 1 end,
  }
  for words, mistake in pairs(mistakes) do
    local stage, me, id = walking()
    stage[1]:simulate("walker", mistake)
    raises(words, stage.play_until, stage, function() return false end)
    stage[1]:simulate("walker", walk)
    stage:play_until(function() return me.at[1] == 2 and stage[2]:get(id) and stage[2]:get(id).at[1] == 2 end)
  end
  raises("add `@simulated 60`", walking().server.simulate, walking().server, "bullet", walk)
end)

story("a function may spawn, despawn its own entity, or close its endpoint", function()
  local stage, _, id = walking()
  local client = stage[1]
  local bullet
  client:simulate("walker", function(_, _, tick)
    bullet = panzer.id((client:spawn("bullet")))
    client:despawn(tick.id)
  end)
  stage:play_until(function() return not client:get(id) and stage[2]:get(bullet) end)

  local closed = false
  client:simulate("walker", function()
    client:close()
    closed = true
  end)
  client:spawn("walker")
  stage:play_until(function() return closed end)
end)

story("an owner is told why it is corrected, and that a spawn is refused", function()
  local stage, me = walking()
  local why, refused
  stage[1]:on("correct", function(_, cause) why = cause end)
  stage[1]:on("refused", function(id) refused = id end)
  stage.server:on("spawn", function(id, kind) return kind == "bullet" and stage.server:despawn(id) end)
  stage:play_until(function() return me.at[1] > 0 end)
  local _, bullet = stage[1]:spawn("bullet")
  me.at[2] = 50
  stage:play_until(function() return why and refused end)
  assert(why == "overruled" and refused == bullet and me.at[2] == 0)
end)

print("all passed")
