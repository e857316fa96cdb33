--- The game's handlers on one endpoint, and the errors that they raise.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")

---@class panzer.Handlers
---@field private side string
---@field private keys table<string, string|false> For each name that a game may use, its key. False is ambiguous.
---@field private lists table<string, function[]> By key, such as "panzer.join" or "game.fire".
---@field annotate fun(problem: any): any Is given each error where it is raised, and returns what to keep.
---@field report fun(problem: any)? Takes each error, in place of `raise`.
---@field private failure { error: any }? The first error that has yet to be raised.
local Handlers = {}
Handlers.__index = Handlers

local function as_it_is(problem)
  return problem
end

---@param api panzer.Api
---@param schema panzer.Schema
---@return panzer.Handlers
function Handlers.new(api, schema)
  local keys = {}
  for kind, struct in pairs(schema._structs) do
    if struct.role == "event" then
      keys[kind], keys["game." .. kind] = "game." .. kind, "game." .. kind
    end
  end
  for _, event in pairs(api.built_in) do
    if event.name then
      local key = "panzer." .. event.name
      keys[key] = key
      keys[event.name] = keys[event.name] == nil and key
    end
  end
  return setmetatable({ side = api.side, keys = keys, lists = {}, annotate = as_it_is }, Handlers)
end

---@private
---@param name string
---@return string
function Handlers:key(name)
  local key = self.keys[call.expect(name, "string", "an event's name")]
  if key == false then
    call.raise('`%s` is both built in and in the schema: say "panzer.%s" or "game.%s"', name, name, name)
  end
  return key --[[@as string]]
    or call.raise("a %s has no event `%s`%s", self.side, name, call.hint(name, self.keys))
end

--- Each change makes a new list, so that a handler may add and remove others.
---@param name string
---@param handler function
function Handlers:add(name, handler)
  local key = self:key(name)
  local list = { unpack(self.lists[key] or {}) }
  list[#list + 1] = call.expect(handler, "function", "the handler")
  self.lists[key] = list
end

---@param name string
---@param handler function
function Handlers:remove(name, handler)
  local key, kept = self:key(name), {}
  for _, other in ipairs(self.lists[key] or {}) do
    kept[#kept + 1] = other ~= handler and other or nil
  end
  self.lists[key] = kept[1] and kept or nil
end

--- Calls no more of them, not even the rest of those for the present event.
function Handlers:stop()
  self.lists = {}
end

---@param key string
---@return boolean
function Handlers:has(key)
  return self.lists[key] ~= nil
end

--- Calls each handler of an event, whatever the others do.
---@param key string
---@return boolean passed False if any of them raised an error.
---@return boolean declined True if any of them returned false.
function Handlers:emit(key, ...)
  local lists, all_passed, declined = self.lists, true, false
  for _, handler in ipairs(lists[key] or {}) do
    local passed, result = self:call(handler, ...)
    all_passed, declined = all_passed and passed, declined or result == false
    if self.lists ~= lists then
      break
    end
  end
  return all_passed, declined
end

---@param handler function
---@return boolean passed False if it raised an error.
---@return any result
function Handlers:call(handler, ...)
  local passed, result = xpcall(handler, self.annotate, ...)
  if not passed then
    self:fail(result)
  end
  return passed, result
end

--- Keeps an error for `raise`. Only one can be raised, so any more are printed.
---@param problem any
function Handlers:fail(problem)
  if self.report then
    return self.report(problem)
  elseif self.failure then
    io.stderr:write("panzer: a further error in one update: ", tostring(problem), "\n")
  end
  self.failure = self.failure or { error = problem }
end

function Handlers:raise()
  local failure = self.failure
  if failure then
    self.failure = nil
    error(failure.error, 0)
  end
end

return Handlers
