--- How cars and the ball move, on love.physics. Clients and the server run the same function.

local pitch = require "pitch"

local physics = { DASH_TICKS = 90 }

local ACCELERATION, BOOST, DASH = 1050, 1000, 330
local TURN_RATE, TURN_RESPONSE = 4.3, 0.3
--- The share of its speed that a car loses each second, along its length and across it.
local DRAG, GRIP = 2.7, 9
local BURN_PER_TICK = 4

--- The engine's copy of one room.
---@class football.Engine
---@field world any A love.physics World.
---@field bodies table<integer, any> By their entity's id.

---@return football.Engine
local function new_engine()
  local world = love.physics.newWorld(0, 0, false)
  local wall = love.physics.newChainShape(true, pitch.outline(true))
  love.physics.newFixture(love.physics.newBody(world), wall):setFriction(0)
  return { world = world, bodies = {} }
end

local function new_car(world)
  local body, x, y = love.physics.newBody(world, 0, 0, "dynamic"), pitch.CAR_LENGTH / 2, pitch.CAR_WIDTH / 2
  local shape = love.physics.newPolygonShape(-x, -y, x - 7, -y, x, 7 - y, x, y - 7, x - 7, y, -x, y)
  local fixture = love.physics.newFixture(body, shape, 3)
  fixture:setRestitution(0.25)
  fixture:setFriction(0)
  return body
end

local function new_ball(world)
  local body = love.physics.newBody(world, 0, 0, "dynamic")
  love.physics.newFixture(body, love.physics.newCircleShape(pitch.BALL_RADIUS), 1):setRestitution(0.8)
  body:setLinearDamping(0.7)
  body:setFixedRotation(true)
  body:setBullet(true)
  return body
end

--- Gives the engine the entities' state, after a rollback, a teleport or a spawn.
---@param engine football.Engine
---@param world panzer.World
local function restore(engine, world)
  for id, body in pairs(engine.bodies) do
    if not world:get(id) then
      body:destroy()
      engine.bodies[id] = nil
    end
  end
  for id, car in world:entities("car") do
    engine.bodies[id] = engine.bodies[id] or new_car(engine.world)
    engine.bodies[id]:setTransform(car.x, car.y, car.heading)
  end
  for id, ball in world:entities("ball") do
    engine.bodies[id] = engine.bodies[id] or new_ball(engine.world)
    engine.bodies[id]:setPosition(ball.x, ball.y)
    engine.bodies[id]:setLinearVelocity(ball.vx, ball.vy)
  end
end

--- Whether a car's booster burns in its next tick.
---@param car table
---@return boolean
function physics.is_boosting(car)
  return car.boost and car.held == 0 and car.fuel >= BURN_PER_TICK
end

--- Turns a car's inputs into its body's velocity.
local function drive(car, body, dt, full_tank)
  local cos, sin = math.cos(car.heading), math.sin(car.heading)
  local ahead, aside = car.vx * cos + car.vy * sin, car.vy * cos - car.vx * sin
  local turn, is_boosting = 0, physics.is_boosting(car)
  if car.held > 0 then
    car.held = car.held - 1
  else
    ahead = ahead + (is_boosting and ACCELERATION + BOOST or ACCELERATION * car.gas) * dt
    turn = TURN_RATE * car.steer * (car.gas < 0 and ahead < 0 and -1 or 1)
    if car.dash and car.recharge == 0 then
      ahead, car.recharge = ahead + DASH, physics.DASH_TICKS
    end
  end
  car.recharge = math.max(car.recharge - 1, 0)
  car.fuel = is_boosting and car.fuel - BURN_PER_TICK or math.min(car.fuel + (car.boost and 0 or 1), full_tank)
  ahead, aside = ahead * (1 - DRAG * dt), aside * (1 - GRIP * dt)
  body:setLinearVelocity(ahead * cos - aside * sin, ahead * sin + aside * cos)
  body:setAngularVelocity(car.spin + (turn - car.spin) * TURN_RESPONSE)
end

---@param engine football.Engine
---@param world panzer.World
---@param tick panzer.Tick
local function read_results(engine, world, tick)
  for id, it in world:entities() do
    it.x, it.y = engine.bodies[id]:getPosition()
    it.vx, it.vy = engine.bodies[id]:getLinearVelocity()
  end
  for id, car in world:entities("car") do
    car.heading, car.spin = engine.bodies[id]:getAngle(), engine.bodies[id]:getAngularVelocity()
  end
  for _, ball in world:entities("ball") do
    if math.abs(ball.x) > pitch.HALF_LENGTH + pitch.BALL_RADIUS and not ball.is_in then
      ball.is_in = true
      tick:emit("goal", { team = ball.x > 0 and 1 or 2, x = ball.x, y = ball.y })
    end
  end
end

--- Gives a client or a server the function. Returns one that frees a room's engine.
---@param endpoint panzer.Endpoint
---@return fun(room: string)
function physics.install(endpoint)
  ---@type table<string, football.Engine>
  local engines = {}
  endpoint:simulate({ "car", "ball" }, function(world, dt, tick)
    local engine = engines[tick.room] or new_engine()
    engines[tick.room] = engine
    if tick.rewound then
      restore(engine, world)
    end
    for id, car in world:entities("car") do
      drive(car, engine.bodies[id], dt, endpoint.schema.constants.FULL_TANK)
    end
    engine.world:update(dt)
    read_results(engine, world, tick)
  end)
  return function(room)
    if engines[room] then
      engines[room].world:destroy()
      engines[room] = nil
    end
  end
end

return physics
