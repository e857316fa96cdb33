-- What is particular to Windows. Run it from a folder named "José's games", as scripts/test-release does.

local ffi = require "ffi"
local panzer = require "panzer"
local windows = require "panzer.windows"

local folder = "../José's games/"
assert(windows.rename(folder .. "lib/panzer.dll", folder .. "lib/moved.dll"))
assert(not pcall(ffi.load, folder .. "lib/moved.dll"), "LuaJIT can load from such a path by itself")
assert(ffi.string(windows.load(folder .. "lib/moved.dll").panzer_version()) == panzer.version)
assert(windows.rename(folder .. "lib/moved.dll", folder .. "lib/panzer.dll"))

local first = assert(panzer.bind("0.0.0.0:0", panzer.tanks()))
local second, problem = panzer.bind("127.0.0.1:" .. first:address():match("%d+$"), panzer.tanks())
assert(not second and tostring(problem):find("is another server running?", 1, true), problem)
print("all passed")
