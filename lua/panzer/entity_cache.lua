--- The live entities that one endpoint has given to the game, kept in step with the library.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local call = require(here .. "call")
local layout = require(here .. "layout")
local live = require(here .. "live")
local C = call.C

--- A write to an array cannot be intercepted, so arrays are compared with their last values. Before each message, that
--- is done for this many entities, and for any whose array the game has just read. The rest wait for the next update.
local MAX_WATCHED = 32
--- The game may also keep an array, and write it at any later time. Each update looks into this many such, in turn.
local MAX_KEPT = 256
local NONE = {}

---@class panzer.EntityCache
---@field version integer Changes whenever the set of entities may have.
---@field private api panzer.Api
---@field private handle ffi.cdata*?
---@field private schema panzer.Schema
---@field private fail fun(problem: string)
---@field private states table<integer, panzer.LiveState>
---@field private departed table<integer, panzer.LiveState> Those that went in the last update.
---@field private lost table<integer, true> Those that were this end's, left its view, and may come back.
---@field private despawned table<integer, panzer.Entity> Those that it has despawned, while the game keeps them.
---@field private touched panzer.LiveState[] Those that the game may have written.
---@field private with_arrays panzer.LiveState[] Those of which the game may hold an array.
---@field private turn integer The last of those that was looked into.
---@field private tick_depth integer How many simulators are running. Entities are then read as of their tick.
---@field private tick_time number?
---@field private tick_function table?
---@field private has_tick_writes boolean? Whether the running function may have written a live entity.
---@field private in_the_past table<panzer.LiveState, integer> Those that are shown as of a tick, with that `version`.
local EntityCache = {}
EntityCache.__index = EntityCache

---@param api panzer.Api
---@param handle ffi.cdata*
---@param schema panzer.Schema
---@param fail fun(problem: string) Takes each bad write that is found after the line that made it.
---@return panzer.EntityCache
function EntityCache.new(api, handle, schema, fail)
  local self = { api = api, handle = handle, schema = schema, fail = fail }
  self.version, self.states, self.departed, self.touched, self.with_arrays = 0, {}, {}, {}, {}
  self.lost, self.despawned = {}, setmetatable({}, { __mode = "v" })
  self.tick_depth, self.in_the_past, self.turn = 0, {}, 0
  -- The library lists changes from the first time that it is asked.
  api.changed(handle)
  return setmetatable(self, EntityCache)
end

--- Notes that entities may have come or gone.
function EntityCache:invalidate()
  self.version = self.version + 1
end

--- Lets go of every entity. Each keeps its last values.
function EntityCache:clear()
  self.states, self.departed, self.touched, self.with_arrays = {}, {}, {}, {}
  self:invalidate()
end

function EntityCache:close()
  self.handle = nil
  self:clear()
end

--- Puts an entity into its struct's buffer, and says whether the library has it.
---@private
---@param state panzer.LiveState
---@return boolean
function EntityCache:fetch(state)
  local struct = state.struct
  state.is_there = self.api.get(self.handle, state.id, struct.name, struct.buffer, struct.size) == C.PANZER_OK
  state.version = self.version
  return state.is_there
end

--- The name of an entity's struct, if the library has that entity.
---@param id integer
---@return string?
function EntityCache:kind(id)
  local state = self.states[id]
  if state then
    return (state.version == self.version and state.is_there or self:fetch(state)) and state.struct.name or nil
  end
  local kind = self.handle and self.api.kind(self.handle, id)
  return kind ~= nil and ffi.string(kind) or nil
end

---@param id integer
---@return panzer.LiveState?
function EntityCache:find(id)
  if self.tick_depth > 0 and self.states[id] then
    return self:show_as_of_tick(self.states[id])
  end
  local kind, state = self:kind(id), self.states[id]
  if state or not kind then
    return kind and state
  end
  state = live.new(self.schema:_struct(kind), id, self)
  self.states[id], state.was_mine = state, self.api.owns(self.handle, id) or self.lost[id] or self.despawned[id] ~= nil
  self:fetch(state)
  live.show(state)
  self.in_the_past[state] = self.tick_depth > 0 and self.version or nil
  return state
end

--- Shows an entity as it was when the running tick began, unless it did not exist then.
---@private
---@param state panzer.LiveState
---@return panzer.LiveState?
function EntityCache:show_as_of_tick(state)
  if self.in_the_past[state] ~= self.version then
    if state.written then
      self:commit_or_fail(state)
    end
    self.in_the_past[state] = self.version
    if self:fetch(state) then
      live.show(state)
    end
  end
  return state.is_there and state or nil
end

--- From here to `end_ticks`, the game's functions run.
function EntityCache:begin_ticks()
  self:flush()
  self.tick_depth, self.tick_time = self.tick_depth + 1, nil
end

--- Notes the tick that a function is about to run. All of its ticks at one time find the same entities.
---@param time number
---@param step table
function EntityCache:enter_tick(time, step)
  if time ~= self.tick_time or step ~= self.tick_function then
    self.tick_time, self.tick_function = time, step
    self:invalidate()
  end
end

--- Commits what the function has written, while the library still knows what it had read.
function EntityCache:leave_tick()
  if self.has_tick_writes then
    self.has_tick_writes = false
    self:flush()
  end
end

--- Shows the present again.
function EntityCache:end_ticks()
  self.tick_depth, self.tick_time = self.tick_depth - 1, nil
  self:invalidate()
  for state in pairs(self.tick_depth == 0 and self.in_the_past or NONE) do
    self.in_the_past[state] = nil
    if self.states[state.id] == state and self:fetch(state) then
      live.show(state)
    end
  end
end

--- Whether the game may change an entity. It is false if the entity has gone or has been taken away, which the game
--- cannot foresee. It raises an error if the game never owned it.
---@param state panzer.LiveState
---@return boolean
function EntityCache:may_change(state)
  if self.states[state.id] ~= state then
    return false
  end
  local is_mine = self.api.owns(self.handle, state.id)
  state.was_mine = state.was_mine or is_mine
  return is_mine or not state.was_mine and call.raise("entity %.0f belongs to someone else", state.id)
end

--- Whether a write is to be kept. An entity that has gone is just a table, and keeps any.
---@param state panzer.LiveState
---@return boolean
function EntityCache:keeps_write(state)
  return self.states[state.id] ~= state or self:may_change(state)
end

---@param state panzer.LiveState
function EntityCache:touch(state)
  self.has_tick_writes = self.tick_depth > 0
  if not state.is_touched and self.states[state.id] == state then
    self.touched[#self.touched + 1], state.is_touched = state, true
  end
end

--- Notes that the game has one of an entity's arrays, and so could write it unseen from now on.
---@param state panzer.LiveState
function EntityCache:note_array_read(state)
  if not state.has_exposed_array and self.states[state.id] == state then
    self.with_arrays[#self.with_arrays + 1] = state
  end
  state.has_exposed_array = true
  self:touch(state)
end

--- Hands the game's writes to the library. Bad ones are undone, so that they are found only once.
---@param state panzer.LiveState
---@param set? function The library's call, which is then made even if nothing was written.
---@return string? problem
function EntityCache:commit(state, set)
  local struct = state.struct
  local written, problem = live.store(state)
  if not (written or set) then
    return nil
  end
  local status = (set or self.api.set)(self.handle, state.id, struct.name, struct.buffer, struct.size)
  local unforeseen = call.is_gone(status) or status == C.PANZER_NOT_OWNER and state.was_mine
  problem = problem or status ~= C.PANZER_OK and not unforeseen and call.last_error() or nil
  if problem and status == C.PANZER_NOT_OWNER then
    problem = ("%s, but an array of this `%s` was changed"):format(problem, struct.name)
  end
  if problem then
    live.mend(state)
  end
  -- If it has gone, the buffer still holds what was written.
  self:fetch(state)
  live.show(state)
  return problem
end

---@private
---@param state panzer.LiveState
function EntityCache:commit_or_fail(state)
  local problem = self:commit(state)
  if problem then
    self.fail(problem)
  end
end

--- Commits an entity at once, since the game has changed one of its buttons.
---@param state panzer.LiveState
function EntityCache:commit_press(state)
  if self.states[state.id] == state then
    self:commit_or_fail(state)
  end
end

--- Commits what the game has written, so that a message can follow it.
function EntityCache:flush()
  local touched, watched = self.touched, 0
  for index = 1, #touched do
    local state = touched[index]
    touched[index], state.is_touched = nil, false
    if self.states[state.id] == state then
      self:commit_or_fail(state)
      if state.struct.has_arrays and watched < MAX_WATCHED then
        watched = watched + 1
        touched[watched], state.is_touched = state, true
      end
    end
  end
end

--- Like `flush`, and looks into the arrays that the game may have kept: all of them, or those whose turn it is.
---@param is_last? boolean Whether there will be no further turn.
function EntityCache:flush_all(is_last)
  self:flush()
  local kept = self.with_arrays
  for _ = 1, is_last and 2 * #kept or math.min(#kept, MAX_KEPT) do
    self.turn = self.turn > 1 and math.min(self.turn - 1, #kept) or #kept
    local state = kept[self.turn]
    if state and self.states[state.id] ~= state then
      kept[self.turn] = kept[#kept]
      kept[#kept] = nil
    elseif state and not state.is_touched then
      self:commit_or_fail(state)
    end
  end
end

--- Shows what the library has of an entity, and says whether it has it. A write to a kept array whose turn has not come
--- is put on top of that.
---@private
---@param state panzer.LiveState
---@return boolean
function EntityCache:reload(state)
  local may_be_written = state.has_exposed_array and #self.with_arrays > MAX_KEPT
  local written = may_be_written and live.has_array_writes(state) and live.written_arrays(state)
  if not self:fetch(state) then
    return false
  elseif written then
    local struct = state.struct
    local problem = layout.put(struct, struct, written)
    if problem then
      self.fail(problem)
    else
      self.api.set(self.handle, state.id, struct.name, struct.buffer, struct.size)
    end
    self:fetch(state)
  end
  live.show(state)
  return true
end

--- Brings every entity up to date, and visits only those that may have changed.
function EntityCache:refresh()
  self:invalidate()
  if next(self.departed) then
    self.departed = {}
  end
  local id = self.api.changed(self.handle)
  while id ~= 0 do
    local state = self.states[id]
    if state and not self:reload(state) then
      self.states[id], self.departed[id] = nil, state
    end
    id = self.api.changed(self.handle)
  end
end

--- Forgets an entity that this end has despawned. If a transfer was on its way meanwhile, the entity comes back.
---@param state panzer.LiveState
function EntityCache:note_despawn(state)
  self.states[state.id], self.despawned[state.id] = nil, state.entity
end

--- Lets go of the entity that an event says has gone, and returns it with its last values.
---@param id integer
---@param kind string
---@param event ffi.cdata*
---@return panzer.Entity
function EntityCache:depart(id, kind, event)
  local struct = self.schema:_struct(kind)
  local state = self.departed[id] or self.states[id] or live.new(struct, id, self)
  self.states[id], self.departed[id] = nil, nil
  local exited = C.panzer_event_type(event) == C.PANZER_EVENT_EXITED
  self.lost[id] = exited and (state.was_mine or self.lost[id]) or nil
  call.check(C.panzer_event_get(event, kind, struct.buffer, struct.size))
  live.show(state)
  return state.entity
end

return EntityCache
