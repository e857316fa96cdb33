-- A match goes on through an upgrade to a grown schema. A goal is replayed, found in the recording, and played on from.

local panzer = require "panzer"
local Playback, Stage = require "playback", require "stage"
local archive, pitch = require "archive", require "pitch"

local function remove(path)
  for _, name in ipairs(love.filesystem.getDirectoryItems(path)) do
    remove(path .. "/" .. name)
  end
  love.filesystem.remove(path)
end

local function describe(player)
  local ids = { player.client:id(), panzer.id(player.car), panzer.id(player.ball) }
  return ("%s %s "):format(table.concat(ids, " "), table.concat(panzer.copy(player.board.goals), ":"))
end

local function is_in_goal(ball)
  return math.abs(ball.x) > pitch.HALF_LENGTH
end

return function(header, seed)
  local grown = header:gsub("uint8_t goals%[2%];", "%0 uint8_t fouls; // @since 2 @default 1")
  local schema, stage = panzer.schema(header), Stage.new(seed)
  local names, state = schema.constants, ("state %d %d"):format(os.time(), seed)
  love.filesystem.createDirectory(state)
  remove("recordings")
  local settings = { state = love.filesystem.getSaveDirectory() .. "/" .. state }
  archive.record_matches(stage:serve(schema, settings))

  local first, second = stage:join(), stage:join()
  stage:play_until("a goal is replayed", function() return first.goal_replay end)
  assert(not is_in_goal(first.goal_replay.ball) and first.goal_replay.car, "the replay should begin before the goal")
  stage:play(4)
  assert(first.goal_replay.ball.is_in, "and show it")
  stage:play_until("play goes on", function() return first.board.phase == names.PLAYING end)
  assert(not first.goal_replay)

  local before, clock = describe(first) .. describe(second), stage.server:time() - first.board.since
  stage.server:close()
  stage:play(1.5)
  local server = stage:serve(panzer.schema(grown), settings)
  stage:play_until("both are back", function() return server:stats().rejoins == 2 end)
  stage:play(0.5)
  assert(describe(first) .. describe(second) == before, "the ids and the score should be the same")
  assert(server:time() - first.board.since < clock + 2.5, "the match's clock should have stood still")
  local newcomer = stage:join()
  stage:play_until("a newer client plays too", function() return newcomer.car end)
  assert(newcomer.board.fouls == 1 and newcomer.client:room() == first.client:room())
  stage:play_until("another goal", function() return first.heard[1] + first.heard[2] == 2 end)

  local replay = assert(panzer.replay(archive.read_recording(archive.recordings()[1]), server.schema))
  local playback, scored_at = Playback.new(replay, 0), nil
  replay:on("goal", function() scored_at = replay:time() end)
  while not scored_at do
    assert(replay:time() < replay:duration(), "the goal should be in the recording")
    playback:update(1 / 60)
  end
  playback:seek(scored_at - 0.25)
  assert(not playback.ball.is_in and playback.board.goals[1] + playback.board.goals[2] == 0)
  assert(archive.play_on(server, first.client:id(), replay:save()))
  stage:play(1.5)
  assert(first.client:room() == "saved 1" and first.car, "the player should have a car in the old match")
  assert(first.board.goals[1] + first.board.goals[2] == 1, "and the ball should have rolled in again")
  server:close()
  remove(state)
  remove("recordings")
end
