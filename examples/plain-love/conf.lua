-- With --headless there is no window, and the tank drives by itself.
function love.conf(t)
  t.version = "11.4"
  t.window.title = "Plain client"
  t.modules.audio, t.modules.sound, t.modules.joystick = false, false, false
  for _, word in ipairs(arg) do
    if word == "--headless" then
      t.modules.window, t.modules.graphics, t.modules.keyboard = false, false, false
    end
  end
end
