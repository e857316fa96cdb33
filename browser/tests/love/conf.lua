function love.conf(t)
  t.modules.audio, t.modules.graphics, t.modules.window = false, false, false
end
