--- What `print` shows of a live entity, or of a part of one.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")

--- It shows this many items of an array.
local MOST_PRINTED = 16

---@param node table?
---@param value any
---@return string
local function describe(node, value)
  if type(value) == "number" then
    return (value % 1 == 0 and "%.0f" or "%.7g"):format(value)
  elseif type(value) == "string" then
    return ("%q"):format(call.valid_text(value))
  elseif type(value) ~= "table" or not node or node.type then
    return tostring(value)
  end
  local meta, parts = getmetatable(value), {}
  local values = meta and meta.current and meta.current() or value
  for index = 1, node.length and #values or #node.keys do
    if node.is_array and index > MOST_PRINTED then
      parts[index] = "..."
      break
    end
    local key = node.is_array and index or node.keys[index]
    parts[index] = (node.is_array and "" or key .. " = ") .. describe(node.children[key], rawget(values, key))
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

return describe
