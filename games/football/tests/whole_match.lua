-- From quick join to the final whistle. One client is killed and restarted on the way.

local panzer = require "panzer"
local Stage, pitch = require "stage", require "pitch"

-- How deep the ball is inside a car's box.
local function sink(car, ball)
  local cos, sin, dx, dy = math.cos(car.heading), math.sin(car.heading), ball.x - car.x, ball.y - car.y
  local ahead = math.max(math.abs(dx * cos + dy * sin) - pitch.CAR_LENGTH / 2, 0)
  local aside = math.max(math.abs(dy * cos - dx * sin) - pitch.CAR_WIDTH / 2, 0)
  return pitch.BALL_RADIUS - math.sqrt(ahead * ahead + aside * aside)
end

return function(header, seed)
  local schema, stage, sinks = panzer.schema(header, "football.h"), Stage.new(seed), {}
  local names = schema.constants
  stage:serve(schema, { list_rooms = true })
  function stage.after_frame(player)
    local depth = player.car and player.ball and sink(player.car, player.ball) or 0
    sinks[#sinks + 1] = depth > 0 and depth or nil
  end

  local first, second = stage:join(), stage:join()
  stage:play_until("a goal is cheered", function() return second.heard[1] + second.heard[2] > 0 end)
  local killed, id, seat = table.remove(stage.players), second.client:id(), second.car.seat
  killed.client:set_link("0,0,100")
  second = stage:join(killed.client:ticket())
  second.heard = killed.heard
  stage:play_until("the restarted game has its car", function() return second.car end)
  assert(second.client:id() == id and second.car.seat == seat, "it should be the same player")

  local function is_full_time(player) return player.board and player.board.phase == names.FULL_TIME end
  stage:play_until("the match ends", function() return is_full_time(first) and is_full_time(second) end)
  assert(pitch.team(first.car) ~= pitch.team(second.car), "the first two players should be rivals")
  local goals = first.board.goals
  assert(goals[1] ~= goals[2] and goals[1] + goals[2] >= 3, "a match should have goals, and a winner")
  for _, player in ipairs(stage.players) do
    assert(player.heard[1] == goals[1] and player.heard[2] == goals[2], "each goal should be heard once")
  end
  table.sort(sinks)
  io.stderr:write(("%d:%d. In %d frames of touches, a player's car was %.1f px into the ball at the median, %.1f at "
    .. "the 99th percentile and %.1f at most\n"):format(
    goals[1], goals[2], #sinks, sinks[math.ceil(#sinks / 2)], sinks[math.ceil(0.99 * #sinks)], sinks[#sinks]))
  assert(sinks[math.ceil(0.99 * #sinks)] < pitch.BALL_RADIUS / 2, "a car should not be drawn inside the ball")

  local function ask_for_team(team)
    local answer
    first.client:request("join_team", { team = team }, function(reply, why) answer = reply and reply.seat or why end)
    stage:play_until("the rules answer", function() return answer end)
    return answer
  end
  local rivals = pitch.team(second.car)
  assert(ask_for_team(rivals) == first.car.seat and pitch.team(first.car) == rivals, "both should be in one team")
  local third, fourth, fifth = stage:join(), stage:join(), stage:join()
  stage:play_until("all have a car", function() return third.car and fourth.car and fifth.car end)
  assert(ask_for_team(3 - rivals) == "That team is full.")
  stage:play_until("a second match is listed", function() return first.client:rooms()[2] end)
  local listed = first.client:rooms()
  assert(listed[1].clients == 4 and listed[2].clients == 1 and listed[2].info.score == "0 : 0")
  stage:play_until("the next match starts", function() return second.board.phase == names.PLAYING end)
  assert(second.board.goals[1] + second.board.goals[2] == 0)
end
