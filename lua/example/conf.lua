function love.conf(t)
  t.window.title = "Panzer"
  t.window.width, t.window.height = 640, 480
  t.modules.audio, t.modules.sound = false, false
end
