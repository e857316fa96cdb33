--- Starts the ordinary module inside `panzer serve`, where its native functions are the command's own.

local ffi = require "ffi"

---@class panzer.Host
---@field files table<string, string> The module's source, by path.
---@field functions table<string, lightuserdata> The address of each native function.
---@field folder string That of the rules.
---@field seed integer For `math.random`.
---@field say fun(text: string) Logs what the rules print.
---@field complain fun(text: string) Logs an error of theirs.
local host = ...

-- Otherwise every start would deal the same cards.
math.randomseed(host.seed)

for path, source in pairs(host.files) do
  local name = path:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  package.preload[name] = assert(loadstring(source, "@" .. path))
end
table.insert(package.loaders, 2, function(name)
  local path = name:gsub("%.", "/")
  for _, file in ipairs { host.folder .. path .. ".lua", host.folder .. path .. "/init.lua" } do
    local opened = io.open(file)
    if opened then
      opened:close()
      local chunk, problem = loadfile(file)
      return chunk or error(problem, 0)
    end
  end
  return ("\n\tno file '%s%s.lua'"):format(host.folder, path)
end)

--- LuaJIT can name the type of a function only through a typedef.
local function library()
  local declarations = require("panzer.declarations").c
  ffi.cdef(declarations)
  ---@type table<string, any>
  local C = setmetatable({}, { __index = ffi.C })
  for result, name, parameters in declarations:gmatch("\n([^\n;(]*)%f[%w_](panzer_[%w_]+)(%b());") do
    ffi.cdef(("typedef %s (*%s_pointer)%s;"):format(result, name, parameters))
    C[name] = ffi.cast(name .. "_pointer", host.functions[name])
  end
  return C
end

local C = library()
package.loaded["panzer.library"] = C

--- The command's own server and schema are only lent.
local lent = {}
for _, name in ipairs { "panzer_server_free", "panzer_schema_free" } do
  local free = C[name]
  C[name] = function(handle)
    return handle ~= lent[name] and free(handle)
  end
end

-- Standard output belongs to the command's result.
rawset(_G, "print", function(...)
  local words = {}
  for index = 1, select("#", ...) do
    words[index] = tostring((select(index, ...)))
  end
  host.say(table.concat(words, " "))
end)

local function trace(problem)
  return debug.traceback(tostring(problem), 2)
end

--- Reads the rules, and returns what starts them on a server. That returns what updates it, which
--- returns whether it is still open.
---@param source string
---@param name string
---@return function?
---@return string? problem
return function(source, name)
  local chunk, problem = loadstring(source, "@" .. name)
  if not chunk then
    return nil, problem
  end
  local passed, rules = xpcall(chunk, trace)
  if not passed or type(rules) ~= "function" then
    return nil, passed and ("%s must end with `return function(server) ... end`"):format(name) or rules
  end
  return function(server_handle, schema_handle)
    lent.panzer_server_free = ffi.cast("panzer_server *", server_handle)
    lent.panzer_schema_free = ffi.cast("panzer_schema *", schema_handle)
    local schema = require("panzer.schema").new(lent.panzer_schema_free)
    local server = require("panzer.server")._around(lent.panzer_server_free, schema)
    server._handlers.annotate, server._handlers.report = trace, function(it) host.complain(tostring(it)) end
    local started, why = xpcall(rules, trace, server)
    return started and function()
      server._handlers:call(server.update, server)
      return server._handle ~= nil
    end or nil, not started and why or nil
  end
end
