---@param t table
function love.conf(t)
  t.window.title = "Hop"
  t.window.width, t.window.height = 960, 540
  t.modules.audio, t.modules.sound, t.modules.physics = false, false, false
end
