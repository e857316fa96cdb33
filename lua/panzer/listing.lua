--- Loops over entities. A loop visits those that were there when it began, and still are.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")

--- The ids of one room and kind. It is replaced rather than changed, since a loop may be using it.
---@class panzer.Listing
---@field cache panzer.EntityCache
---@field ids integer[] In order.
---@field version integer? The cache's, when the ids were last known to be right.

local listing = {}
local scratch = {}

local function is_same(a, b)
  for index = 1, #a do
    if a[index] ~= b[index] then
      return false
    end
  end
  return #a == #b
end

--- The ids that `lister(handle, room, kind, ...)` gives now: `old` itself if they are the same.
---@param old panzer.Listing?
---@param cache panzer.EntityCache
---@param lister function
---@param handle ffi.cdata*?
---@param room string?
---@param kind string?
---@return panzer.Listing
function listing.renew(old, cache, lister, handle, room, kind)
  if not handle then
    return { cache = cache, ids = {} }
  elseif old and old.version == cache.version then
    return old
  end
  local ids = call.read_ids(scratch, lister, handle, room, kind)
  if not (old and is_same(old.ids, ids)) then
    old, scratch = { cache = cache, ids = ids }, {}
  end
  old.version = cache.version
  return old
end

--- The entity after `previous`. It searches by id, so a loop needs no state of its own.
---@param list panzer.Listing
---@param previous integer
---@return integer?
---@return panzer.Entity?
function listing.next(list, previous)
  local ids = list.ids
  local low, high = 1, #ids + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if ids[middle] > previous then
      high = middle
    else
      low = middle + 1
    end
  end
  for index = low, #ids do
    local state = list.cache:find(ids[index])
    if state then
      return ids[index], state.entity
    end
  end
end

return listing
