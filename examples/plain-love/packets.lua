-- The built-in schema's packets, as bytes and back.
local ffi = require "ffi"

ffi.cdef [[
typedef struct { float x, y, z; } vec3;

typedef struct { uint8_t type; uint16_t id; } player_whois;
typedef struct { uint8_t type; uint16_t id; char name[64]; } player_name;
typedef struct {
  uint8_t type; uint16_t id;
  uint8_t flags;
  int32_t model, decals, accessories, costumes;
  uint16_t hp;
  float turret, turret_velocity, cannon_x, cannon_y;
  vec3 position, orientation, velocity, rot_velocity, scale;
  float acceleration;
  char name[64];
} player_create;
typedef struct { uint8_t type; uint16_t id, action; } player_action;
typedef struct { uint8_t type; uint16_t id, hp; float cannon_x, cannon_y; } player_update_c;
typedef struct {
  uint8_t type; uint16_t id;
  float turret, turret_velocity;
  vec3 position, orientation, velocity, rot_velocity;
  float acceleration;
} player_update_f;
]]

-- In the order of their type bytes.
local KINDS = { "whois", "name", "create", "action", "update_c", "update_f" }
local TYPES = {}
for type, kind in ipairs(KINDS) do TYPES[kind] = type end

local packets = {}

---@param kind string
---@param fields table Those left out are 0. The gateway fills in `id`.
---@return string
function packets.encode(kind, fields)
  fields.type = TYPES[kind]
  local struct = "player_" .. kind
  return ffi.string(ffi.new(struct, fields), ffi.sizeof(struct))
end

---@param bytes string
---@return string kind
---@return any packet
function packets.decode(bytes)
  local kind = assert(KINDS[bytes:byte()], "an unknown packet")
  local packet = ffi.new("player_" .. kind)
  assert(#bytes == ffi.sizeof(packet), "a packet of the wrong size")
  ffi.copy(packet, bytes, #bytes)
  return kind, packet
end

return packets
