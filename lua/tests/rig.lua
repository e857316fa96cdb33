-- What the Lua tests share: a server and its clients on a virtual network, and ways to assert.

local panzer = require "panzer"

local rig = {}

function rig.raises(text, action, ...)
  local passed, problem = pcall(action, ...)
  assert(not passed and tostring(problem):find(text, 1, true), ("wanted %q, got %s"):format(text, problem))
end

function rig.story(name, body)
  print(name)
  body()
end

local Stage = {}
Stage.__index = Stage

--- A server with so many clients in it. They are `stage[1]` and so on.
function rig.stage(schema, count, config)
  local stage = setmetatable({ net = panzer.network(1) }, Stage)
  config = config or {}
  config.network = stage.net
  stage.server = assert(panzer.bind("127.0.0.1:0", schema, config))
  for _ = 1, count do
    local client = stage:connect()
    stage:play_until(function() return client:id() end)
  end
  return stage
end

function Stage:connect(config)
  config = config or {}
  config.network = self.net
  self[#self + 1] = panzer.connect(self.server:address(), self.server.schema, config)
  return self[#self]
end

function Stage:play_until(done)
  local deadline = self.server:time() + 30
  while not done() do
    assert(self.server:time() < deadline, "it never happened")
    for _, client in ipairs(self) do
      client:update()
    end
    self.server:update()
    self.server:wait()
  end
end

function Stage:play(seconds)
  local last = self.server:time() + seconds
  self:play_until(function() return self.server:time() >= last end)
end

return rig
