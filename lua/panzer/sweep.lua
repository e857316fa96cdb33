--- Hit tests for shots.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local C = call.C

--- Two or three numbers: `{ x, y }` or `{ x, y, z }`.
---@alias panzer.Point number[]

--- Each test gives the share of the way, from 0 to 1, at which it first touches, or nil for a miss.
---@class panzer.Sweep
---@field private from ffi.cdata*
---@field private to ffi.cdata*
---@field private radius number
local Sweep = {}
Sweep.__index = Sweep

local Numbers = ffi.typeof("double[4]")

local function numbers(list, what)
  call.expect(list, "table", what)
  if type(list[1]) ~= "number" or type(list[2]) ~= "number" then
    call.raise("%s must be a list of numbers, such as { x, y }", what)
  end
  return Numbers(list[1], list[2], list[3] or 0, list[4] or 0)
end

local function share(result)
  return result >= 0 and result or nil
end

---@nodoc
function Sweep.new(from, to, radius)
  radius = call.expect(radius or 0, "number", "the radius")
  return setmetatable({ from = numbers(from, "the start"), to = numbers(to, "the end"), radius = radius }, Sweep)
end

--- Where it first touches a sphere.
---@param centre panzer.Point
---@param radius number
---@return number?
function Sweep:hits_sphere(centre, radius)
  call.expect(radius, "number", "the radius")
  return share(C.panzer_sweep_hits_sphere(self.from, self.to, self.radius, numbers(centre, "the centre"), radius))
end

--- Where it first touches a box.
---@param centre panzer.Point
---@param half_size panzer.Point
---@param rotation? number|number[] Radians about z, or a quaternion as `{ x, y, z, w }`.
---@return number?
function Sweep:hits_box(centre, half_size, rotation)
  if type(rotation) == "number" then
    rotation = { 0, 0, math.sin(rotation / 2), math.cos(rotation / 2) }
  end
  local at, extent = numbers(centre, "the centre"), numbers(half_size, "the half size")
  local turn = rotation and numbers(rotation, "the rotation")
  return share(C.panzer_sweep_hits_box(self.from, self.to, self.radius, at, extent, turn))
end

return Sweep
