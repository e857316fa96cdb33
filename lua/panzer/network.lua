--- A virtual network, for a game's own tests.

local here = (...):match("^(.*[./])")
local call = require(here .. "call")
local C = call.C

--- A network in memory, with a clock of its own. The same seed and the same calls give the same run.
---@class panzer.Network
---@field _network ffi.cdata*
local Network = {}
Network.__index = Network

---@nodoc
function Network.new(seed)
  if call.expect(seed, "number", "the seed") % 1 ~= 0 or seed < 0 or seed >= 2 ^ 53 then
    call.raise("the seed must be a whole number from 0 to 2^53, not %s", seed)
  end
  return setmetatable({ _network = call.own(C.panzer_network_new(seed), C.panzer_network_free) }, Network)
end

--- Lets time pass, at most a day at once. To those that are not updated meanwhile, it is a stall.
---@param seconds number
function Network:advance(seconds)
  call.check(C.panzer_network_advance(self._network, call.expect(seconds, "number", "the time")))
end

--- How many seconds have passed.
---@return number
function Network:time()
  return C.panzer_network_time(self._network)
end

return Network
