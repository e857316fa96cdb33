--- The list of matches, over the bots' match in the lobby.

local panzer, style = require "panzer", require "style"

local graphics, paint = love.graphics, style.paint
local SMALL, MEDIUM, LARGE = graphics.newFont(14), graphics.newFont(20), graphics.newFont(44)
local WIDTH, TOP, ROW, MOST_ROWS = 520, -170, 52, 7

local lobby = {}
--- Row 0 is quick play, and the matches follow.
local chosen = 0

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
  return { unpack(open, 1, math.min(#open, MOST_ROWS)) }
end

---@param client panzer.Client
local function play(client)
  local match = matches(client)[chosen]
  return match and client:change_room(match.name) or client:quick_join()
end

---@param client panzer.Client
---@param key string
function lobby.keypressed(client, key)
  if key == "up" or key == "down" then
    chosen = (chosen + (key == "up" and -1 or 1)) % (#matches(client) + 1)
  elseif key == "return" or key == "kpenter" then
    play(client)
  end
end

---@param client panzer.Client
---@param x number
---@param y number
function lobby.mousepressed(client, x, y)
  style.push_canvas()
  x, y = graphics.inverseTransformPoint(x, y)
  graphics.pop()
  local row = math.floor((y - TOP) / ROW)
  if math.abs(x) < WIDTH / 2 and row >= 0 and row <= #matches(client) then
    chosen = row
    play(client)
  end
end

---@param row integer
---@param texts string[] For the left, the middle and the right.
local function draw_row(row, texts)
  local top = TOP + row * ROW
  paint(row == chosen and style.FLAME or style.INK, row == chosen and 1 or 0.1)
  graphics.rectangle("fill", -WIDTH / 2, top, WIDTH, ROW - 8, 8)
  paint(row == chosen and style.NIGHT or style.INK)
  for index, align in ipairs { "left", "center", "right" } do
    graphics.printf(texts[index], MEDIUM, 18 - WIDTH / 2, top + 10, WIDTH - 36, align)
  end
end

---@param client panzer.Client
function lobby.draw(client)
  local listed = matches(client)
  chosen = math.min(chosen, #listed)
  style.push_canvas()
  paint(style.NIGHT, 0.9)
  graphics.rectangle("fill", -WIDTH / 2 - 30, TOP - 100, WIDTH + 60, (#listed + 1) * ROW + 150, 16)
  paint(style.INK)
  graphics.printf("Football", LARGE, -WIDTH / 2, TOP - 78, WIDTH, "center")
  draw_row(0, { "", "Quick play", "" })
  for row, match in ipairs(listed) do
    local players = ("%d of %d players"):format(match.clients, match.max_clients or 0)
    draw_row(row, { panzer.text(match.name, 16), match.info.score or "", players })
  end
  paint(style.INK, 0.6)
  local help = #listed == 0 and "No match has begun yet. Enter starts one." or "Up and Down choose, and Enter joins."
  graphics.printf(help, SMALL, -WIDTH / 2, TOP + (#listed + 1) * ROW + 12, WIDTH, "center")
  graphics.pop()
end

return lobby
