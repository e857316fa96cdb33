--- Panzer: real-time networking for LÖVE and LuaJIT.

-- The module's files find each other wherever the folder is: panzer, lib.panzer and so on.
local here = (...):gsub("[./]init$", "") .. "."
local Client = require(here .. "client")
local Network = require(here .. "network")
local Replay = require(here .. "replay")
local Schema = require(here .. "schema")
local Server = require(here .. "server")
local Sweep = require(here .. "sweep")
local call = require(here .. "call")
local live = require(here .. "live")

---@class panzer
local panzer = {}

--- The version of the module, and of its native library.
---@type string
panzer.version = require(here .. "declarations").version

--- Reads a C header's text as a schema. A mistake raises an error with its line and its fix.
---@param header string
---@param name? string|integer What errors call the file. The size that `love.filesystem.read` adds is ignored.
---@return panzer.Schema
function panzer.schema(header, name)
  if type(header) ~= "string" then
    -- A failed love.filesystem.read gives nil and the reason.
    call.raise("a schema needs the text of a C header, not %s (%s)", type(header), name or "is the file there?")
  end
  return Schema.new(call.C.panzer_schema_parse(type(name) == "string" and name or nil, header, #header))
end

--- The built-in schema, which `panzer serve` uses when it is given none.
---@return panzer.Schema
function panzer.tanks()
  return Schema.new(call.C.panzer_schema_tanks())
end

--- Starts to join a server, and returns at once. A "join" or "disconnect" event tells how it went.
---@param address string An invite or a code. Or a name or number with an optional port, which is not verified.
---@param schema panzer.Schema
---@param config? panzer.ClientConfig
---@return panzer.Client
function panzer.connect(address, schema, config)
  return Client.new(address, schema, config)
end

--- Starts a server. If the system refuses the address, as when it is in use, returns nil and why.
---@param address string Such as ":2809". Port 0 takes any that is free.
---@param schema panzer.Schema
---@param config? panzer.ServerConfig
---@return panzer.Server? server
---@return string? problem
function panzer.bind(address, schema, config)
  return Server.new(address, schema, config)
end

--- Checks a recording, and opens it at its start. If it is damaged or of another game, returns nil and why.
---@param recording string The bytes of the file.
---@param schema panzer.Schema
---@return panzer.Replay? replay
---@return string? problem
function panzer.replay(recording, schema)
  return Replay.new(recording, schema)
end

--- A virtual network, for the setting `network`: no socket, no real time, and the same run for the same seed.
---@param seed? integer 1 by default.
---@return panzer.Network
function panzer.network(seed)
  return Network.new(seed or 1)
end

--- Signs a token that lets a player join a server with this `token_secret`.
---@param secret string At least 32 bytes.
---@param player string
---@param room string? The only room that it opens, or nil for any.
---@param lifetime number In seconds.
---@return string
function panzer.issue_token(secret, player, room, lifetime)
  call.expect(secret, "string", "the secret")
  player, room = call.text(player, "the player"), room and call.text(room, "the room")
  call.expect(lifetime, "number", "the lifetime")
  return call.read_text(function(text, capacity)
    return call.C.panzer_issue_token(secret, #secret, player, room, lifetime, text, capacity)
  end) or call.fail()
end

--- A sphere, or with no radius a ray, that travels from one point to another, for hit tests.
---@param from panzer.Point
---@param to panzer.Point
---@param radius? number
---@return panzer.Sweep
function panzer.sweep(from, to, radius)
  return Sweep.new(from, to, radius)
end

--- A live entity's id, which is the same on every machine.
---@param entity panzer.Entity
---@return integer
function panzer.id(entity)
  return live.id(entity)
end

--- Valid UTF-8 that fits. A text field may hold any bytes, and LÖVE raises an error on drawing bad ones.
---@param bytes string
---@param most_bytes? integer It is cut between characters.
---@return string
function panzer.text(bytes, most_bytes)
  local is_length = most_bytes == nil or call.expect(most_bytes, "number", "the most bytes") >= 0
  if not is_length then
    call.raise("the most bytes must be 0 or more, not %s", most_bytes)
  end
  return call.valid_text(call.expect(bytes, "string", "the text"), most_bytes)
end

--- A plain table with the present values of a live entity or of a part of one, for `pairs` or to keep.
---@param entity table
---@return table
function panzer.copy(entity)
  return live.copy(entity)
end

return panzer
