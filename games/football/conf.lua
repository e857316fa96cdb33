---@param t table
function love.conf(t)
  t.window.title, t.window.resizable, t.window.msaa = "Football", true, 4
  t.window.width, t.window.height = 1200, 760
  for _, word in ipairs(arg) do
    if word == "--serve" then
      for _, name in ipairs { "window", "graphics", "audio", "sound", "joystick" } do
        t.modules[name] = false
      end
    end
  end
end
