--- The enemies' minds. They only write inputs, as players do.

local level = require "level"

local blobs = {}

local MOST, PACE = 3, 0.375
--- On average, each second.
local ARRIVALS, THOUGHTS = 0.4, 1.5

---@param blob panzer.Entity
---@param hoppers table<integer, panzer.Entity>
---@return panzer.Entity?
local function nearest(blob, hoppers)
  local found, least = nil, math.huge
  for _, hopper in pairs(hoppers) do
    local distance = math.abs(hopper.x - blob.x) + math.abs(hopper.y - blob.y)
    if distance < least then
      found, least = hopper, distance
    end
  end
  return found
end

---@param server panzer.Server
---@param room string
---@param hoppers table<integer, panzer.Entity>
---@param dt number
function blobs.update(server, room, hoppers, dt)
  local count = 0
  for _, blob in server:entities(room, "blob") do
    local prey = math.random() < THOUGHTS * dt and nearest(blob, hoppers)
    if prey then
      blob.run, blob.jump = prey.x < blob.x and -PACE or PACE, prey.y < blob.y - 40 and math.random() < 0.5
    end
    count = count + 1
  end
  if count < MOST and next(hoppers) and math.random() < ARRIVALS * dt then
    server:spawn(room, "blob", { x = math.random(40, level.WIDTH - 40), y = -20 })
  end
end

return blobs
