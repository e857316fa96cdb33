--- Calling the native library: checked arguments in, Lua values and errors out.
--- What a steady frame calls here returns no pointer and no 64-bit integer, which LuaJIT would box.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"

---@type any
local C = require(here .. "library")
local call = { C = C }

local FOLDER = debug.getinfo(1, "S").source:match("^(.*[/\\])") or ""

--- Raises an error at the game's own line, however deep in the module it is found.
function call.raise(message, ...)
  local level, frame = 2, debug.getinfo(2, "S")
  while frame and (frame.what == "C" or frame.source:sub(1, #FOLDER) == FOLDER) do
    level = level + 1
    frame = debug.getinfo(level, "S")
  end
  error("panzer: " .. message:format(...), level)
end

function call.last_error()
  return ffi.string(C.panzer_last_error())
end

--- Raises the library's last error.
function call.fail()
  call.raise("%s", call.last_error())
end

--- Returns a status or a count, unless it is a failure.
function call.check(status)
  if status < 0 then
    call.fail()
  end
  return status
end

--- Gives a new handle to the collector.
function call.own(handle, free)
  if handle == nil then
    call.fail()
  end
  return ffi.gc(handle, free)
end

function call.expect(value, wanted, what)
  if type(value) ~= wanted then
    call.raise("%s must be a %s, not %s", what, wanted, type(value))
  end
  return value
end

--- A string that C will see all of.
function call.text(value, what)
  if call.expect(value, "string", what):find("\0", 1, true) then
    call.raise("%s has a NUL inside it", what)
  end
  return value
end

--- A number as an id below `beyond`, which C would otherwise silently wrap or round. It is 0 if
--- no such id can be, and nil if it is no number.
---@param value any
---@param beyond number
---@return integer?
function call.id(value, beyond)
  local number = (type(value) == "number" or type(value) == "cdata") and tonumber(value)
  return number and (number % 1 == 0 and number > 0 and number < beyond and number or 0) or nil
end

function call.client(id)
  return call.id(id, 2 ^ 32) or call.expect(id, "number", "a client's id")
end

--- Whether a call failed only because what it names has gone, or is unknown to an older peer.
---@param status integer
---@return boolean
function call.is_gone(status)
  return status == C.PANZER_NO_SUCH_ENTITY or status == C.PANZER_NO_SUCH_CLIENT or status == C.PANZER_NOT_JOINED
    or status == C.PANZER_NO_SUCH_ROOM or status == C.PANZER_TOO_NEW
end

--- Whether a call did what was asked. It raises an error unless the reason is that something has gone.
---@param status integer
---@return boolean
function call.done(status)
  return not call.is_gone(status) and call.check(status) == C.PANZER_OK
end

--- Rooms and reasons may come from players, whose bytes must not make a call fail.
---@param text string
---@param what string
---@return string
function call.any_text(text, what)
  return call.valid_text(call.expect(text, "string", what))
end

--- Valid UTF-8 with no NUL, from any bytes.
---@param bytes string
---@param most_bytes? number
---@return string
function call.valid_text(bytes, most_bytes)
  if #bytes <= (most_bytes or #bytes) and not bytes:find("[%z\128-\255]") then
    return bytes
  end
  local size = math.min(3 * #bytes, most_bytes or math.huge) + 1
  local buffer = ffi.new("char[?]", size)
  call.check(C.panzer_text(bytes, #bytes, buffer, size))
  return ffi.string(buffer)
end

--- C says "none" with 0.
function call.nonzero(number)
  return number ~= 0 and number or nil
end

--- The text that `write(buffer, capacity)` gives as snprintf would, or nil if it fails.
function call.read_text(write)
  local length = write(nil, 0)
  if length < 0 then
    return nil
  end
  local buffer = ffi.new("char[?]", length + 1)
  return ffi.string(buffer, math.min(length, call.check(write(buffer, length + 1))))
end

--- The library's bytes as a string, which frees them, or nil and why there are none.
---@param bytes ffi.cdata*
---@return string?
---@return string? problem
function call.read_bytes(bytes)
  if bytes == nil then
    return nil, call.last_error()
  end
  local copy = ffi.string(C.panzer_bytes_data(bytes), C.panzer_bytes_size(bytes))
  C.panzer_bytes_free(bytes)
  return copy
end

local SHORT = 1024
local short = ffi.new("char[?]", SHORT)

--- The text that `write(handle, name, buffer, capacity)` gives, which is known to be short. It makes no garbage.
function call.read_short_text(write, handle, name)
  return ffi.string(short, math.min(call.check(write(handle, name, short, SHORT)), SHORT - 1))
end

local capacity, ids, halves = 0, nil, nil

--- Fills `list` with the entity ids that `lister(a, b, c, ids, capacity)` gives.
function call.read_ids(list, lister, a, b, c)
  local count = call.check(lister(a, b, c, ids, capacity))
  if count > capacity then
    capacity = 2 * count
    ids = ffi.new("uint64_t[?]", capacity)
    halves = ffi.cast("uint32_t *", ids)
    lister(a, b, c, ids, capacity)
  end
  ---@cast halves -nil
  for index = 0, count - 1 do
    list[index + 1] = halves[2 * index] + halves[2 * index + 1] * 2 ^ 32
  end
  for index = #list, count + 1, -1 do
    list[index] = nil
  end
  return list
end

local xyz = ffi.new("double[3]")

--- The x, y and z that `write(handle, id, xyz)` gives, or nil.
function call.read_point(write, handle, id)
  if not write(handle, id, xyz) then
    return nil
  end
  return xyz[0], xyz[1], xyz[2]
end

--- A table whose fields are the figures that `read(name)` gives at the time.
function call.figures(read)
  return setmetatable({}, {
    __index = function(_, name)
      local figure = read(call.text(name, "a figure's name"))
      return figure == figure and figure or call.fail()
    end,
  })
end

--- Calls `take(array, count)` with a table of texts as the library takes one, and returns its status.
--- False is an empty text.
---@param entries table
---@param take fun(array: ffi.cdata*, count: integer): integer
---@return integer
function call.with_texts(entries, take)
  local texts = {}
  for key, value in pairs(call.expect(entries, "table", "a room's info")) do
    local is_plain = type(value) == "string" or type(value) == "number" or type(value) == "boolean"
    texts[#texts + 1] = call.any_text(key, "a key of a room's info")
    texts[#texts + 1] = is_plain and call.valid_text(value and tostring(value) or "")
      or call.raise("the entry `%s` of a room's info must be text, not a %s", key, type(value))
  end
  local status = take(ffi.new("const char *[?]", #texts + 1, texts), #texts / 2)
  -- The array does not keep the texts from the collector, so their table is used until here.
  texts[1] = nil
  return status
end

--- A table of settings as the library's config.
function call.config(settings)
  local config = call.own(C.panzer_config_new(), C.panzer_config_free)
  for name, value in pairs(call.expect(settings or {}, "table", "the config")) do
    call.text(name, "a setting's name")
    if type(value) == "string" then
      call.check(C.panzer_config_set_bytes(config, name, value, #value))
    elseif type(value) == "number" or type(value) == "boolean" then
      call.check(C.panzer_config_set_number(config, name, tonumber(value) or (value and 1 or 0)))
    elseif name == "network" then
      local network = type(value) == "table" and rawget(value, "_network")
      call.check(C.panzer_config_set_network(config, network or call.raise("expected a network from panzer.network")))
    elseif type(value) == "table" then
      call.check(call.with_texts(value, function(...) return C.panzer_config_set_texts(config, name, ...) end))
    else
      call.raise("the setting `%s` cannot be a %s", name, type(value))
    end
  end
  return config
end

--- "; did you mean `x`?" if one of the keys of `known` is close to `name`, or else "".
function call.hint(name, known)
  local names = {}
  for candidate in pairs(known) do
    names[#names + 1] = candidate
  end
  local closest = call.read_text(function(text, size)
    return C.panzer_internal_closest(tostring(name), table.concat(names, " "), text, size)
  end)
  return closest and closest ~= "" and ("; did you mean `%s`?"):format(closest) or ""
end

return call
