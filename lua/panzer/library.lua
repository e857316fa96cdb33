--- Finds and loads the native library.

local here = (...):match("^(.*[./])")
local ffi = require "ffi"
local declarations = require(here .. "declarations")

local FILE = ({ Windows = "panzer.dll", OSX = "libpanzer.dylib" })[ffi.os] or "libpanzer.so"
--- Where `panzer pack` puts this platform's library, within the module.
local PLATFORM = ffi.os:lower() .. "-" .. ffi.arch
local system = ffi.os == "Windows" and require(here .. "windows") or { load = ffi.load, rename = os.rename }
local FOLDER = debug.getinfo(1, "S").source:match("^@(.*)[/\\]") or "."
local files = love and love.filesystem
local failures = {}

local function try(path)
  local loaded, library = pcall(function()
    local library = system.load(path)
    local version = ffi.string(library.panzer_version())
    if version ~= declarations.version then
      error(("it is version %s, and this module is %s"):format(version, declarations.version), 0)
    end
    return library
  end)
  if loaded then
    return library
  end
  local why = tostring(library):gsub("^.-library%.lua:%d+: ", "")
  failures[#failures + 1] = "  " .. (why:find(path, 1, true) and why or path .. ": " .. why)
end

local function try_in(folder)
  return try(folder .. "/" .. FILE)
end

--- The system cannot load from inside a .love or a fused game, so the library is copied out.
--- It is named after its contents, so that no copy is replaced while another window has it loaded.
local function unpacked(path)
  local contents = files.getInfo(path, "file") and files.read(path)
  if not contents then
    return nil
  end
  local data = require "love.data"
  local hash = love.getVersion() < 12 and data.hash("md5", contents) or data.hash("string", "md5", contents)
  local name = data.encode("string", "hex", hash) .. "-" .. FILE
  local copy = files.getSaveDirectory() .. "/" .. name
  if not files.getInfo(name) then
    local partial = ("%s.%s.%d"):format(name, tostring(failures):sub(-8), os.time())
    local written, problem = files.write(partial, contents)
    if not written then
      failures[#failures + 1] = ("  %s: %s"):format(copy, problem)
    elseif not system.rename(files.getSaveDirectory() .. "/" .. partial, copy) then
      files.remove(partial)
    end
  end
  return try(copy)
end

local function search()
  local root = files and files.getRealDirectory(FOLDER .. "/library.lua")
  local module = root and root .. "/" .. FOLDER or FOLDER
  local library = try_in(module) or try_in(module .. "/" .. PLATFORM)
  if root then
    library = library or unpacked(("%s/%s/%s"):format(FOLDER, PLATFORM, FILE))
    library = library or try_in(root) or unpacked(FOLDER .. "/" .. FILE) or unpacked(FILE)
    library = library or try_in(files.getSourceBaseDirectory())
  else
    library = library or try_in(".")
  end
  local target = module .. "/../../target/"
  return library or try_in(target .. "release") or try_in(target .. "debug") or try(FILE)
end

local function load()
  local chosen = os.getenv("PANZER_LIBRARY")
  if chosen and chosen ~= "" then
    -- The system looks for a bare name everywhere but here.
    chosen = chosen:find("[/\\]") and chosen or "./" .. chosen
    return try(chosen) or try_in(chosen), "Set PANZER_LIBRARY to that file or its folder, or unset it."
  end
  return search(), ("Put it in the folder %s, or beside the game's executable, or set PANZER_LIBRARY to it.")
    :format(FOLDER)
end

-- LuaJIT calls Android Linux and iOS macOS, but neither can load that system's library.
local os_name = love and love.system and love.system.getOS()
if os_name == "Android" or os_name == "iOS" then
  error(("Panzer has no library for %s. It runs on Windows, macOS and Linux, and in a browser."):format(os_name), 0)
end

-- The module may be loaded twice, under two names or by a hot reload, but C is declared once.
if not pcall(ffi.typeof, "panzer_client") then
  ffi.cdef(declarations.c)
end

local library, advice = load()
if not library then
  error(table.concat({
    ("Panzer cannot load its native library, %s for %s. %s"):format(FILE, PLATFORM, advice),
    "It comes with each release, and `cargo build --release -p panzer-ffi` makes it in target/release.",
    "Tried:",
    table.concat(failures, "\n"),
  }, "\n"), 0)
end
-- It would be unloaded with the module, as in a hot reload, while old endpoints still need it.
debug.getregistry()[library] = true
return library
