-- The battlefield: ground, cover, tanks, shells and fire.
local motion = require "motion"
local gfx = love.graphics

local scene = {}

local DIAGONAL = 82 -- metres across the window
local MUZZLE = 2.9
local GROUND_WIDTH, GROUND_HEIGHT, GROUND_DETAIL = 220, 150, 4
local SHADOW = { 0.03, 0.05, 0.06, 0.34 }
local PAINTS = {
  0xe2654f, 0x4f9fe6, 0xe8b647, 0xad7fe0, 0x45c2ae, 0xe87fb4,
  0xa9cc52, 0xd9dde0, 0xf29440, 0x7f88f0, 0xbf9a78, 0x52c46a,
}
local HULL = { 1.7, -0.62, 1.7, 0.62, 1.25, 1, -1.62, 1, -1.62, -1, 1.25, -1 }
local TURRET = { 0.92, -0.36, 0.92, 0.36, 0.38, 0.78, -0.6, 0.78, -1, 0.46, -1, -0.46, -0.6, -0.78, 0.38, -0.78 }

local ground, fire, smoke, tracks
local last_track = setmetatable({}, { __mode = "k" })
local track_count = 0

---@param hex integer
---@param light number? Darker below 1, lighter above
---@return number[]
function scene.rgb(hex, light)
  local function channel(shift) return math.floor(hex / 2 ^ shift) % 256 / 255 * (light or 1) end
  return { channel(16), channel(8), channel(0) }
end

---@param score table? A tank's line of the scoreboard
---@return integer
function scene.paint(score) return score and PAINTS[score.paint % #PAINTS + 1] or 0xaab2a8 end

local function block(colour, x, y, width, height)
  gfx.setColor(colour)
  gfx.rectangle("fill", x - width / 2, y - height / 2, width, height)
end

local function placed(x, y, angle, draw, ...)
  gfx.push()
  gfx.translate(x, y)
  gfx.rotate(angle)
  draw(...)
  gfx.pop()
end

local function image(width, height, pixel)
  local data = love.image.newImageData(width, height)
  data:mapPixel(pixel)
  return gfx.newImage(data)
end

local function mix(from, to, share) return from + (to - from) * share end

local function ground_pixel(column, row)
  local x, y = column / GROUND_DETAIL - GROUND_WIDTH / 2, row / GROUND_DETAIL - GROUND_HEIGHT / 2
  local noise = love.math.noise
  local across, down = math.abs(y - 2.5 * math.sin(x / 11)), math.abs(x + 2.5 * math.sin(y / 9))
  local from_road = math.min(across, down, math.sqrt(x * x + y * y) - 7)
  local dirt = math.max(0, math.min(1, 2.2 + 1.2 * noise(x / 4, y / 4) + 0.6 * noise(x, y) - from_road))
  local lush, grain = 0.7 * noise(x / 24, y / 24) + 0.3 * noise(x / 5, y / 5), 0.94 + 0.12 * love.math.random()
  local red, green, blue = mix(0.34, 0.53, lush), mix(0.45, 0.6, lush), mix(0.24, 0.31, lush)
  return mix(red, 0.67, dirt) * grain, mix(green, 0.59, dirt) * grain, mix(blue, 0.43, dirt) * grain, 1
end

local function particles(life, sizes, ...)
  local puff = image(32, 32, function(x, y) return 1, 1, 1, 1 - ((x - 15.5) ^ 2 + (y - 15.5) ^ 2) / 240 end)
  local system = gfx.newParticleSystem(puff, 600)
  system:setParticleLifetime(life * 0.6, life)
  system:setSizes(sizes[1] / 16, sizes[2] / 16)
  system:setColors(...)
  system:setSpread(2 * math.pi)
  system:setLinearDamping(3)
  return system
end

function scene.load()
  ground = image(GROUND_WIDTH * GROUND_DETAIL, GROUND_HEIGHT * GROUND_DETAIL, ground_pixel)
  fire = particles(0.55, { 0.6, 1.2 }, { 1, 1, 0.8, 1 }, { 1, 0.6, 0.15, 0.9 }, { 0.85, 0.2, 0.05, 0 })
  smoke = particles(1.8, { 0.6, 2.2 }, { 0.13, 0.12, 0.11, 0.45 }, { 0.4, 0.4, 0.4, 0 })
  tracks = gfx.newSpriteBatch(image(1, 1, function() return 0.12, 0.1, 0.05, 0.2 end), 1600)
end

---Fire and smoke, from a muzzle flash at size 1 to an explosion at about 8.
---@param x number
---@param y number
---@param size number
function scene.blast(x, y, size)
  for _, system in ipairs { smoke, fire } do
    system:setPosition(x, y)
    system:setSpeed(0, 2 + 1.5 * size)
    system:emit(math.ceil(size * 4))
  end
end

local function leave_tracks(tank)
  local last = last_track[tank]
  if last and (tank.x - last.x) ^ 2 + (tank.y - last.y) ^ 2 < 0.2 then return end
  last_track[tank] = { x = tank.x, y = tank.y }
  for side = -1, 1, 2 do
    if tracks:getCount() < tracks:getBufferSize() then tracks:add(0, 0, 0, 0) end
    tracks:set(track_count % tracks:getBufferSize() + 1, tank.x, tank.y, tank.heading, 0.26, 0.56, 0.5, 0.5 + 2 * side)
    track_count = track_count + 1
  end
end

---@param player tanks.Player
---@param dt number
function scene.update(player, dt)
  fire:update(dt)
  smoke:update(dt)
  for _, tank in player.client:entities("tank") do
    leave_tracks(tank)
    if tank.hp == 0 and love.math.random() < 12 * dt then scene.blast(tank.x, tank.y, 0.25) end
  end
end

local function plate(outline, paint, light)
  for _, layer in ipairs { { 1.07, 0.4 }, { 1, 0.76 }, { 0.86, 1 } } do
    gfx.push()
    gfx.scale(layer[1])
    gfx.setColor(scene.rgb(paint, light * layer[2]))
    gfx.polygon("fill", outline)
    gfx.pop()
  end
end

local function draw_hull(paint)
  for y = -1.12, 1.12, 2.24 do
    block(scene.rgb(0x1e2022), 0, y, 3.6, 0.66)
    for link = -4, 4 do block(scene.rgb(0x52575b), link * 0.4, y, 0.2, 0.58) end
  end
  plate(HULL, paint, 0.82)
  for slat = 0, 2 do block(scene.rgb(paint, 0.37), -1.3 + 0.16 * slat, 0, 0.08, 1.1) end
end

local function draw_turret(paint)
  block(scene.rgb(paint, 0.36), MUZZLE / 2, 0, MUZZLE, 0.34)
  block(scene.rgb(paint), MUZZLE / 2, 0, MUZZLE, 0.18)
  block(scene.rgb(0x2b2e30), MUZZLE - 0.2, 0, 0.44, 0.46)
  plate(TURRET, paint, 1.08)
  gfx.setColor(scene.rgb(paint, 0.6))
  gfx.circle("fill", -0.25, -0.2, 0.3, 12)
end

local function draw_cover(box, rules)
  local long, short = math.max(box.width, box.height), math.min(box.width, box.height)
  local variant = math.floor(math.abs(box.x * 1.7 + box.y))
  if box.look == rules.HOUSE then
    local tiles, x, y = ({ 0xb5573e, 0x66788a })[variant % 2 + 1], long / 2, short / 2
    block(scene.rgb(tiles, 0.9), 0, 0, long, short)
    for side = -1, 1, 2 do
      gfx.setColor(scene.rgb(tiles, 0.92 - 0.22 * side))
      gfx.polygon("fill", -x, y * side, x, y * side, x - y, 0, y - x, 0)
    end
    block(scene.rgb(tiles, 1.35), 0, 0, long - short + 0.3, 0.26)
    return
  end
  local is_wall = box.look == rules.WALL
  local paint = is_wall and 0xa9aaa0 or ({ 0x3f7f9c, 0xc27a35, 0xa5483c })[variant % 3 + 1]
  local count = math.ceil(long / (is_wall and 2.4 or 0.5))
  block(scene.rgb(paint, 0.55), 0, 0, long, short)
  for index = 1, count do
    local x = ((index - 0.5) / count - 0.5) * (long - 0.12)
    block(scene.rgb(paint, 0.85), x, 0, long / count - 0.12, short - 0.24)
    block(scene.rgb(paint, 1.08), x, -0.2, long / count - 0.12, short - 0.8)
  end
end

local function draw_shell(shell)
  if shell.flown < MUZZLE then return end
  local tail = math.min(6, shell.flown - MUZZLE) + 0.1
  gfx.setColor(1, 0.7, 0.3, 0.7)
  gfx.polygon("fill", 0, -0.22, 0, 0.22, -tail, 0)
  gfx.setColor(1, 1, 0.9)
  gfx.circle("fill", 0, 0, 0.22, 10)
end

---The transform from the arena to the window, with the player's tank in the middle.
---@param player tanks.Player
function scene.camera(player)
  local width, height = gfx.getDimensions()
  local scale, centre = math.sqrt(width ^ 2 + height ^ 2) / DIAGONAL, player.tank or { x = 0, y = 0 }
  return love.math.newTransform(width / 2, height / 2, 0, scale, scale, centre.x, centre.y)
end

---@param player tanks.Player
function scene.draw(player)
  gfx.push()
  gfx.applyTransform(scene.camera(player))
  gfx.setColor(1, 1, 1)
  gfx.draw(ground, -GROUND_WIDTH / 2, -GROUND_HEIGHT / 2, 0, 1 / GROUND_DETAIL)
  gfx.draw(tracks)
  for id, tank in player.client:entities("tank") do
    local paint = tank.hp > 0 and scene.paint(player:score(id)) or 0x45403c
    placed(tank.x + 0.25, tank.y + 0.33, tank.heading, block, SHADOW, 0, 0, 3.7, 3)
    placed(tank.x, tank.y, tank.heading, draw_hull, paint)
    placed(tank.x, tank.y, tank.turret, draw_turret, paint)
  end
  for _, box in player.client:entities("cover") do
    block(SHADOW, box.x + 0.6, box.y + 0.8, box.width, box.height)
  end
  for _, box in player.client:entities("cover") do
    placed(box.x, box.y, box.height > box.width and -math.pi / 2 or 0, draw_cover, box, player.rules)
  end
  for _, shell in ipairs(player.shells) do
    local x, y = motion.along(shell, shell.flown)
    placed(x, y, shell.angle, draw_shell, shell)
  end
  gfx.setColor(1, 1, 1)
  gfx.draw(smoke)
  gfx.draw(fire)
  gfx.pop()
end

---The flash at the end of the barrel that a shell has just left.
---@param shell tanks.Shell
function scene.muzzle_flash(shell)
  local x, y = motion.along(shell, MUZZLE + 0.4)
  scene.blast(x, y, 1)
end

return scene
