--- One number or text in a struct's bytes: how to read it, check it and write it.
--- Each type has `read(leaf, old)` and `write(leaf, value)`, which returns a problem or nil.

local ffi = require "ffi"

local FLOAT_MAX = 3.4028235677973362e38
local EXACT = 2 ^ 53

local function wrong_type(leaf, wanted, value)
  return ("`%s` holds %s, not %s"):format(leaf.path, wanted, value == nil and "nil" or "a " .. type(value))
end

local function does_not_fit(leaf, value)
  return ("%s does not fit `%s`, which holds %s"):format(value, leaf.path, leaf.holds)
end

local function check_integer(leaf, value)
  if type(value) ~= "number" then
    return wrong_type(leaf, "a number", value)
  elseif value % 1 ~= 0 or value < leaf.least or value >= leaf.beyond then
    return does_not_fit(leaf, value)
  end
end

local function read_plain(leaf)
  return leaf.at[0]
end

local float = { read = read_plain }

function float.write(leaf, value)
  if type(value) ~= "number" then
    return wrong_type(leaf, "a number", value)
  elseif leaf.size == 4 and math.abs(value) > FLOAT_MAX and math.abs(value) < math.huge then
    return does_not_fit(leaf, value)
  end
  leaf.at[0] = value
end

local integer = { read = read_plain }

function integer.write(leaf, value)
  local problem = check_integer(leaf, value)
  if not problem then
    leaf.at[0] = value
  end
  return problem
end

--- A 64-bit integer is a Lua number where that is exact, and otherwise LuaJIT's own 64-bit type.
local wide = {}
local probe = ffi.new("uint64_t[1]")
local probe_halves = ffi.cast("uint32_t *", probe)
local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

function wide.read(leaf, old)
  local low, high = leaf.halves[0], leaf.halves[1]
  local number = low + (leaf.least < 0 and high >= 2 ^ 31 and high - 2 ^ 32 or high) * 2 ^ 32
  if math.abs(number) < EXACT then
    return number
  end
  -- A new box would be garbage, so the old one is kept while it is right.
  if type(old) == "cdata" and ffi.istype(leaf.least < 0 and int64 or uint64, old) then
    probe[0] = old
    if probe_halves[0] == low and probe_halves[1] == high then
      return old
    end
  end
  return leaf.at[0]
end

function wide.write(leaf, value)
  if type(value) ~= "cdata" then
    return integer.write(leaf, value)
  end
  local signed = ffi.istype(int64, value)
  if not signed and not ffi.istype(uint64, value) then
    return wrong_type(leaf, "a number", value)
  end
  probe[0] = value
  if probe_halves[1] >= 2 ^ 31 and signed ~= (leaf.least < 0) then
    return does_not_fit(leaf, value)
  end
  leaf.at[0] = value
end

--- A bit-field touches at most five bytes, which a Lua number holds exactly.
local bits = {}

local function word_and_field(leaf)
  local word = 0
  for index = leaf.size - 1, 0, -1 do
    word = word * 256 + leaf.at[index]
  end
  return word, math.floor(word / leaf.unit) % leaf.span
end

function bits.read(leaf)
  local _, field = word_and_field(leaf)
  return field >= leaf.beyond and field - leaf.span or field
end

function bits.write(leaf, value)
  local problem = check_integer(leaf, value)
  if problem then
    return problem
  end
  local word, field = word_and_field(leaf)
  word = word + (value % leaf.span - field) * leaf.unit
  for index = 0, leaf.size - 1 do
    leaf.at[index], word = word % 256, math.floor(word / 256)
  end
end

local bool = {}

function bool.read(leaf)
  return bits.read(leaf) ~= 0
end

function bool.write(leaf, value)
  if value == true or value == false then
    return bits.write(leaf, value and 1 or 0)
  elseif value == 0 or value == 1 then
    return bits.write(leaf, value)
  end
  return type(value) == "number" and does_not_fit(leaf, value) or wrong_type(leaf, leaf.holds, value)
end

local text = {}

function text.read(leaf)
  local length = 0
  while length < leaf.size and leaf.at[length] ~= 0 do
    length = length + 1
  end
  return ffi.string(leaf.at, length)
end

function text.write(leaf, value)
  if type(value) ~= "string" then
    return wrong_type(leaf, "text", value)
  elseif #value > leaf.size then
    return ("a text of %d bytes does not fit `%s`, which holds %d"):format(#value, leaf.path, leaf.size)
  elseif value:find("\0", 1, true) then
    return ("`%s` holds C text, which cannot have a NUL inside it"):format(leaf.path)
  end
  ffi.fill(leaf.at, leaf.size)
  ffi.copy(leaf.at, value, #value)
end

local function make_integer(leaf, type_name, shift, width)
  local signed, is_bit_field = type_name:sub(1, 1) == "i", width > 0
  width = is_bit_field and width or 8 * leaf.size
  leaf.unit, leaf.span = 2 ^ shift, 2 ^ width
  leaf.least = signed and -leaf.span / 2 or 0
  leaf.beyond = leaf.least + leaf.span
  leaf.holds = width == 64 and (signed and "signed" or "unsigned") .. " whole numbers of 64 bits"
    or ("whole numbers from %.0f to %.0f"):format(leaf.least, leaf.beyond - 1)
  if type_name == "bool" then
    leaf.type, leaf.holds = bool, "true or false"
  elseif is_bit_field then
    leaf.type = bits
  else
    leaf.type, leaf.halves = width == 64 and wide or integer, ffi.cast("uint32_t *", leaf.at)
    leaf.at = ffi.cast(("%sint%d_t *"):format(signed and "" or "u", width), leaf.at)
  end
end

--- A leaf that lives at the byte `at`. `width` is 0 unless it is a bit-field.
return function(path, type_name, at, size, shift, width)
  local leaf = { path = path, at = at, size = size }
  if type_name == "text" then
    leaf.type = text
  elseif type_name == "f32" or type_name == "f64" then
    leaf.type, leaf.holds = float, "numbers up to ±3.4e38"
    leaf.at = ffi.cast(size == 4 and "float *" or "double *", at)
  else
    make_integer(leaf, type_name, shift, width)
  end
  return leaf
end
