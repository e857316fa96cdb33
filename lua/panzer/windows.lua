--- Files whose paths are not ASCII, on Windows. LÖVE's paths are UTF-8, which `ffi.load` and
--- `os.rename` would take for the system's code page.

local ffi = require "ffi"

-- Under names of our own, since a game may have declared these otherwise.
pcall(ffi.cdef, [[
int __stdcall panzer_widen(unsigned, unsigned long, const char *, int, wchar_t *, int) asm("MultiByteToWideChar");
void *__stdcall panzer_load_wide(const wchar_t *) asm("LoadLibraryW");
int __stdcall panzer_move_wide(const wchar_t *, const wchar_t *) asm("MoveFileW");
]])

local UTF_8 = 65001

---@param path string
---@return ffi.cdata*
local function wide(path)
  local letters = ffi.new("wchar_t[?]", #path + 1)
  ffi.C.panzer_widen(UTF_8, 0, (path:gsub("/", "\\")), #path, letters, #path)
  return letters
end

local windows = {}

--- Like `ffi.load`. Once a library is loaded, Windows finds it by its name alone.
---@param path string
---@return ffi.namespace*
function windows.load(path)
  local is_loaded = path:find("[\128-\255]") and ffi.C.panzer_load_wide(wide(path)) ~= nil
  return ffi.load(is_loaded and path:match("[^/\\]*$") or path)
end

--- Like `os.rename`.
---@param from string
---@param to string
---@return boolean
function windows.rename(from, to)
  return ffi.C.panzer_move_wide(wide(from), wide(to)) ~= 0
end

return windows
