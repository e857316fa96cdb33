--- A recording or a client's history, played like a match.

local here = (...):match("^(.*[./])")
local API = require(here .. "client_api")
local Endpoint = require(here .. "endpoint")
local Viewer = require(here .. "viewer")
local call = require(here .. "call")
local C = call.C

--- It is read like a client, and can write nothing. Its times are seconds from its start.
---@class panzer.Replay: panzer.Viewer
local Replay = Viewer._class()

---@nodoc
function Replay.new(recording, schema)
  Endpoint._check_schema(schema)
  if type(recording) ~= "string" then
    call.raise("a replay needs the bytes of a recording, not %s: is the file there?", type(recording))
  end
  local handle = C.panzer_replay_open(recording, #recording, schema._handle)
  if handle == nil then
    return nil, call.last_error()
  end
  return Replay._around(handle, schema)
end

---@nodoc
function Replay._around(handle, schema)
  local self = setmetatable({ _lists = {} }, Replay)
  self:_init(API, handle, schema)
  return self
end

---@nodoc
function Replay:_open()
  return self._handle or call.raise("the replay is closed")
end

--- Plays on, and calls the handlers. It stops at the end.
---@param dt? number The seconds that have passed. By default, those since the last update.
function Replay:update(dt)
  if dt and self._handle then
    call.check(C.panzer_replay_set_step(self._handle, call.expect(dt, "number", "the time that has passed")))
  end
  Endpoint.update(self)
end

--- Goes to a time, in either direction, or to the nearer end. Entities enter and exit as need be, and the events
--- between are skipped.
---@param seconds number
function Replay:seek(seconds)
  call.check(C.panzer_replay_seek(self:_open(), call.expect(seconds, "number", "the time")))
  self:update(0)
end

--- How fast it plays: 1 at first, 0 to pause, and at most 64.
---@param factor number
function Replay:set_speed(factor)
  call.check(C.panzer_replay_set_speed(self:_open(), call.expect(factor, "number", "the speed")))
end

--- Where it is.
---@return number
function Replay:time()
  return C.panzer_replay_time(self:_open())
end

--- How long it is.
---@return number
function Replay:duration()
  return C.panzer_replay_duration(self:_open())
end

--- This instant as a save, from which a server can play on.
---@return string
function Replay:save()
  return call.read_bytes(C.panzer_replay_save(self:_open())) or call.fail()
end

--- Frees it now, and not at some later collection.
function Replay:close()
  self:_free()
end

return Replay
