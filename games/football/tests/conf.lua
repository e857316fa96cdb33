function love.conf(t)
  t.identity = "football-tests"
  for _, name in ipairs { "window", "graphics", "audio", "sound", "joystick" } do
    t.modules[name] = false
  end
end
