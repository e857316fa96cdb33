--- The colours, and the canvas of 1200 × 760 on which everything is laid out.

local style = {
  WIDTH = 1200,
  HEIGHT = 760,
  TEAMS = { { 1, 0.52, 0.14, name = "Orange" }, { 0.2, 0.62, 1, name = "Blue" } },
  INK = { 0.96, 0.97, 1 },
  NIGHT = { 0.05, 0.07, 0.11 },
  FLAME = { 1, 0.85, 0.35 },
}

---@param colour number[]
---@param alpha? number
---@param brightness? number
function style.paint(colour, alpha, brightness)
  local k = brightness or 1
  love.graphics.setColor(k * colour[1], k * colour[2], k * colour[3], alpha or 1)
end

--- Fits the canvas into the window, with the origin at its centre. `love.graphics.pop` undoes it.
function style.push_canvas()
  local width, height = love.graphics.getDimensions()
  love.graphics.push("all")
  love.graphics.translate(width / 2, height / 2)
  love.graphics.scale(math.min(width / style.WIDTH, height / style.HEIGHT))
end

return style
