--- The list of matches, over the bots' match in the lobby.

local panzer, style = require "panzer", require "style"

local graphics, paint = love.graphics, style.paint
local SMALL, MEDIUM, LARGE = graphics.newFont(14), graphics.newFont(20), graphics.newFont(44)
local WIDTH, TOP, ROW, MOST_MATCHES = 520, -230, 52, 5

--- Its texts for the left, the middle and the right.
---@class football.Row
---@field [integer] string
---@field choose fun()

local lobby = {}
---@type football.Row[]
local rows = {}
local chosen = 1

---@param client panzer.Client
---@return boolean
function lobby.is_shown(client)
  return client:room() == "lobby"
end

--- Those with a free car come first.
---@param client panzer.Client
---@return panzer.RoomInfo[]
local function matches(client)
  local open, full = {}, {}
  for _, room in ipairs(client:rooms()) do
    table.insert(room.clients == room.max_clients and full or open, room)
  end
  for _, room in ipairs(full) do
    open[#open + 1] = room
  end
  return { unpack(open, 1, math.min(#open, MOST_MATCHES)) }
end

--- Lists quick play, the matches, and then any other rows.
---@param client panzer.Client
---@param others football.Row[]
function lobby.update(client, others)
  rows = { { "", "Quick play", "", choose = function() client:quick_join() end } }
  for _, match in ipairs(matches(client)) do
    local players = ("%d of %d players"):format(match.clients, match.max_clients or 0)
    local function join() client:change_room(match.name) end
    rows[#rows + 1] = { panzer.text(match.name, 16), match.info.score or "", players, choose = join }
  end
  for _, row in ipairs(others) do
    rows[#rows + 1] = row
  end
  chosen = math.min(chosen, #rows)
end

---@param key string
function lobby.keypressed(key)
  if key == "up" or key == "down" then
    chosen = (chosen + (key == "up" and -2 or 0)) % #rows + 1
  elseif key == "return" or key == "kpenter" then
    rows[chosen].choose()
  end
end

---@param x number
---@param y number
function lobby.mousepressed(x, y)
  style.push_canvas()
  x, y = graphics.inverseTransformPoint(x, y)
  graphics.pop()
  local row = math.floor((y - TOP) / ROW) + 1
  if math.abs(x) < WIDTH / 2 and rows[row] then
    chosen = row
    rows[row].choose()
  end
end

---@param row integer
local function draw_row(row)
  local top = TOP + (row - 1) * ROW
  paint(row == chosen and style.FLAME or style.INK, row == chosen and 1 or 0.1)
  graphics.rectangle("fill", -WIDTH / 2, top, WIDTH, ROW - 8, 8)
  paint(row == chosen and style.NIGHT or style.INK)
  for index, align in ipairs { "left", "center", "right" } do
    graphics.printf(rows[row][index], MEDIUM, 18 - WIDTH / 2, top + 10, WIDTH - 36, align)
  end
end

function lobby.draw()
  style.push_canvas()
  paint(style.NIGHT, 0.9)
  graphics.rectangle("fill", -WIDTH / 2 - 30, TOP - 100, WIDTH + 60, #rows * ROW + 150, 16)
  paint(style.INK)
  graphics.printf("Football", LARGE, -WIDTH / 2, TOP - 78, WIDTH, "center")
  for row = 1, #rows do
    draw_row(row)
  end
  paint(style.INK, 0.6)
  local help = #rows == 1 and "No match has begun yet. Enter starts one." or "Up, Down and Enter choose."
  graphics.printf(help, SMALL, -WIDTH / 2, TOP + #rows * ROW + 12, WIDTH, "center")
  graphics.pop()
end

return lobby
