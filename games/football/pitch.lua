--- The pitch and its sizes. The first team defends the left goal.

local pitch = {
  HALF_LENGTH = 500,
  HALF_WIDTH = 300,
  CORNER = 110,
  GOAL_HALF_WIDTH = 95,
  GOAL_DEPTH = 64,
  BALL_RADIUS = 19,
  CAR_LENGTH = 46,
  CAR_WIDTH = 28,
}

--- 1 or 2.
---@param car { seat: integer }
---@return integer
function pitch.team(car)
  return 2 - car.seat % 2
end

--- The direction along x in which a team attacks.
---@param team integer
---@return integer
function pitch.direction(team)
  return team == 1 and 1 or -1
end

--- Where a seat's car starts, facing the ball.
---@param seat integer
---@param flip integer 1 or -1, so that no two kick-offs in a row are alike.
---@return { x: number, y: number, heading: number }
function pitch.start(seat, flip)
  local side, is_striker = -pitch.direction(pitch.team { seat = seat }), seat <= 2
  local x, y = side * (is_striker and 240 or 410), side * flip * (is_striker and 120 or -30)
  return { x = x, y = y, heading = math.atan2(-y, -x) }
end

--- The wall as x, y, x, y…, clockwise. Its corners are round, and the goals are set into it.
---@param has_goals boolean
---@return number[]
function pitch.outline(has_goals)
  local points = {}
  local function add(x, y)
    points[#points + 1] = x
    points[#points + 1] = y
  end
  local function corner(right, down, first_angle)
    for step = 0, 8 do
      local angle = first_angle + step / 8 * math.pi / 2
      local x, y = right * (pitch.HALF_LENGTH - pitch.CORNER), down * (pitch.HALF_WIDTH - pitch.CORNER)
      add(x + pitch.CORNER * math.cos(angle), y + pitch.CORNER * math.sin(angle))
    end
  end
  for _, side in ipairs { 1, -1 } do
    local turn = side == 1 and 0 or math.pi
    corner(side, -side, turn - math.pi / 2)
    if has_goals then
      local line, net = side * pitch.HALF_LENGTH, side * (pitch.HALF_LENGTH + pitch.GOAL_DEPTH)
      local post = side * pitch.GOAL_HALF_WIDTH
      add(line, -post)
      add(net, -post)
      add(net, post)
      add(line, post)
    end
    corner(side, side, turn)
  end
  return points
end

return pitch
