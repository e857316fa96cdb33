-- Keyboard, mouse and gamepad, as one set of controls.
local input = {}

local DEAD_ZONE, AIM_ZONE = 0.2, 0.5
local mouse_aims, tapped = false, false

local function live(axis) return math.abs(axis) > DEAD_ZONE and axis or 0 end

local function keys(less, more)
  return (love.keyboard.isDown(more) and 1 or 0) - (love.keyboard.isDown(less) and 1 or 0)
end

---@param controls tanks.Controls
---@param pad table A LÖVE joystick that is a gamepad
local function add_gamepad(controls, pad)
  controls.throttle = controls.throttle - live(pad:getGamepadAxis("lefty"))
  controls.steer = controls.steer + live(pad:getGamepadAxis("leftx"))
  local x, y = pad:getGamepadAxis("rightx"), pad:getGamepadAxis("righty")
  if x * x + y * y > AIM_ZONE ^ 2 then controls.aim, mouse_aims = math.atan2(y, x), false end
  local pulled = pad:getGamepadAxis("triggerright") > 0.5 or pad:isGamepadDown("a", "rightshoulder")
  controls.trigger = controls.trigger or pulled
end

---The mouse aims from when it moves until a stick does.
function input.mouse_moved() mouse_aims = true end

---A press of the trigger, which may be over before the next frame.
function input.tap() tapped = true end

---This frame's controls, for a tank in the middle of the window.
---@param typing boolean Whether the keyboard is busy with chat
---@return tanks.Controls
function input.read(typing)
  local controls = { throttle = 0, steer = 0, trigger = tapped or love.mouse.isDown(1) }
  tapped = false
  if not typing then
    controls.throttle, controls.steer = keys("s", "w"), keys("a", "d")
    controls.trigger = controls.trigger or love.keyboard.isDown("space")
  end
  if mouse_aims then
    local width, height = love.graphics.getDimensions()
    controls.aim = math.atan2(love.mouse.getY() - height / 2, love.mouse.getX() - width / 2)
  end
  for _, pad in ipairs(love.joystick.getJoysticks()) do
    if pad:isGamepad() then add_gamepad(controls, pad) end
  end
  return controls
end

return input
