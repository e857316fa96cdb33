--- A server with no window.

local panzer = require "panzer"

---@param schema panzer.Schema
---@param arguments string[]
return function(schema, arguments)
  local line = table.concat(arguments, " ")
  local address, relay = line:match("%-%-serve ([^-%s]%S*)") or ":2809", line:match("%-%-relay (%S+)")
  local state, record = line:match("%-%-state (%S+)"), line:match("%-%-record (%S+)")
  local settings = { relay = relay, state = state, record = record, list_rooms = true }
  local server = assert(panzer.bind(address, schema, settings))
  require "rules"(server)

  local printed
  function love.update()
    server:update()
    local invite = server:code() or server:invite()
    if invite ~= printed then
      printed = invite
      print("invite: " .. invite)
      io.stdout:flush()
    end
    server:wait()
  end

  function love.quit()
    server:close()
  end
end
