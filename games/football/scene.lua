--- What there is to draw, from a client or from a replay.

---@class football.Scene
---@field viewer panzer.Viewer
---@field car panzer.Entity? The player's own, if any.
---@field cars panzer.Entity[]
---@field ball panzer.Entity?
---@field board panzer.Entity?

local scene = {}

---@param viewer panzer.Viewer
---@param kind string
---@return panzer.Entity?
local function only(viewer, kind)
  local next_entity, list, start = viewer:entities(kind)
  return (select(2, next_entity(list, start)))
end

--- Finds its entities again. `player` is the client whose car is its own.
---@param self football.Scene
---@param player integer?
function scene.refresh(self, player)
  local viewer = self.viewer
  self.ball, self.board, self.cars, self.car = only(viewer, "ball"), only(viewer, "scoreboard"), {}, nil
  for _, car in viewer:entities("car") do
    self.cars[#self.cars + 1] = car
    if player and viewer:owner(car) == player then
      self.car = car
    end
  end
end

return scene
