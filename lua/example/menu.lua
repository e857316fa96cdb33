-- The first screen, to host or join, and the invite that a host shows. It is yours to restyle.
-- These arguments skip it: `--host ADDRESS`, and `--join INVITE` or just `INVITE`.

local panzer = require "panzer"

---@class menu.Options
---@field title string
---@field schema? panzer.Schema Without one, the game cannot host.
---@field settings? panzer.ServerConfig For hosting. `--relay` overrides its `relay`.
---@field start fun(address: string, server: panzer.Server?) Connects the game, and runs its rules if it hosts.

local PORT, LONGEST_ADDRESS = 2809, 300
local CALLBACKS = { "update", "draw", "keypressed", "textinput", "mousepressed" }
local INK, FAINT, GOLD, RED = { 1, 1, 1 }, { 1, 1, 1, 0.55 }, { 1, 0.85, 0.3 }, { 1, 0.5, 0.45 }

local menu, screen = {}, {}
---@type menu.Options
local options
---@type panzer.ServerConfig
local settings
---@type panzer.Server?
local server
--- The game's own callbacks, while the screen has taken their place.
---@type table<string, function>?
local paused
local typed, problem, is_joining = "", "", false
local control_at, copied_at = -math.huge, -math.huge
--- The invite as last printed.
local printed
local title_font, font

--- Goes to the game, or stays and says why not.
---@param action fun()
local function attempt(action)
  local started, why = pcall(action)
  if not started then
    return menu.show((tostring(why):gsub("^.-%.lua:%d+: ", ""):gsub("^panzer: ", "")))
  end
  for _, name in ipairs(paused and CALLBACKS or {}) do
    love[name] = paused and paused[name]
  end
  paused = nil
end

---@param address? string
local function host(address)
  attempt(function()
    local schema = assert(options.schema, "this game cannot host")
    -- If another window has the usual port, any will do: the invite names it.
    server = not address and panzer.bind(":" .. PORT, schema, settings)
      or assert(panzer.bind(address or ":0", schema, settings))
    -- The invite may name a public address, so loopback is the surer way. No other bare address takes a password.
    local is_loopback = server:address():find("^127%.") or server:address():find("^%[::1%]")
    options.start(is_loopback and not settings.require_encryption and server:address() or server:invite(), server)
  end)
end

local function join()
  attempt(function() options.start(typed:find("%S") and typed or "127.0.0.1:" .. PORT) end)
end

--- Brings the screen back, as when the game has lost its connection.
---@param reason? string
function menu.show(reason)
  if server then
    server:close()
  end
  server, problem = nil, panzer.text(reason or "")
  if not paused then
    paused = {}
    for _, name in ipairs(CALLBACKS) do
      paused[name], love[name] = love[name], screen[name]
    end
  end
end

--- Call it from `love.load`. The game's callbacks rest until `start` has been called.
---@param arguments string[]
---@param chosen menu.Options
function menu.open(arguments, chosen)
  local flags = { ["--join"] = arguments[1] and arguments[1]:match("^[^-].*") }
  for index, word in ipairs(arguments) do
    flags[word] = flags[word] or arguments[index + 1]
  end
  options, settings, typed = chosen, chosen.settings or {}, panzer.text(flags["--join"] or "")
  settings.relay, is_joining = flags["--relay"] or settings.relay, typed ~= "" or not options.schema
  if flags["--host"] then
    host(flags["--host"])
  elseif typed ~= "" then
    join()
  else
    menu.show()
  end
end

--- Whether `key` completes Ctrl+`letter`, or the same with Command. In a long frame, Ctrl may be up again already.
---@param key string
---@param letter string
---@return boolean
local function is_shortcut(key, letter)
  local now = love.timer.getTime()
  control_at = (key:find("ctrl$") or key:find("gui$")) and now or control_at
  return key == letter and (now - control_at < 0.2 or love.keyboard.isDown("lctrl", "rctrl", "lgui", "rgui"))
end

--- Copies a host's invite at Ctrl+C. Call it from `love.keypressed`.
---@param key string
function menu.keypressed(key)
  if is_shortcut(key, "c") and server then
    love.system.setClipboardText(server:code() or server:invite())
    copied_at = love.timer.getTime()
  end
end

--- Shows a host what to send to its friends. Call it from `love.draw`.
---@param y number The top of its lines.
function menu.draw_invite(y)
  if not server then
    return
  end
  local code = server:code()
  local invite = code or server:invite()
  if invite ~= printed then
    printed = invite
    print((code and "code: " or "invite: ") .. invite)
    io.stdout:flush()
  end
  local copied = love.timer.getTime() - copied_at < 2
  local reach = code and "from anywhere" or "on this network" .. (settings.relay and " until the relay answers" or "")
  font = font or love.graphics.newFont(12)
  love.graphics.push("all")
  love.graphics.setFont(font)
  love.graphics.setColor(INK)
  local heading = ("Friends join %s. %s\n"):format(reach, copied and "Copied." or "Ctrl+C copies:")
  love.graphics.printf({ FAINT, heading, GOLD, invite }, 12, y, love.graphics.getWidth() - 24)
  love.graphics.pop()
end

---@param text string
function screen.textinput(text)
  typed, is_joining = (typed .. text:gsub("[^!-~]", "")):sub(1, LONGEST_ADDRESS), true
end

---@param key string
function screen.keypressed(key)
  if is_shortcut(key, "v") then
    typed = ""
    screen.textinput(love.system.getClipboardText())
  elseif key == "backspace" then
    typed = panzer.text(typed, math.max(0, #typed - 1))
  elseif key == "tab" or key == "up" or key == "down" then
    is_joining = not (is_joining and options.schema)
  elseif key == "return" or key == "kpenter" then
    (is_joining and join or host)()
  elseif key == "escape" then
    love.event.quit()
  end
end

--- The left, top, width and height of the box to host, or of the one to join.
---@param is_join boolean
---@return number, number, number, number
local function box(is_join)
  local x, y = math.floor(love.graphics.getWidth() / 2) - 220, math.floor(love.graphics.getHeight() / 2)
  return x, is_join and y - 16 or y - 80, 440, is_join and 104 or 48
end

---@param x number
---@param y number
function screen.mousepressed(x, y)
  for _, is_join in ipairs { true, options.schema == nil } do
    local left, top, width, height = box(is_join)
    if x >= left and x <= left + width and y >= top and y <= top + height then
      -- A click in the empty field is to type there.
      local is_for_typing = is_join and typed == "" and not is_joining
      is_joining = is_join
      return is_for_typing or (is_join and join or host)()
    end
  end
end

---@param is_join boolean
---@param label string
local function draw_box(is_join, label)
  local x, y, width, height = box(is_join)
  love.graphics.setColor(1, 1, 1, 0.07)
  love.graphics.rectangle("fill", x, y, width, height, 6)
  love.graphics.setColor(is_join == is_joining and GOLD or FAINT)
  love.graphics.rectangle("line", x, y, width, height, 6)
  love.graphics.printf(label, x, y + 17, width, "center")
end

function screen.draw()
  title_font, font = title_font or love.graphics.newFont(36), font or love.graphics.newFont(12)
  local x, y, width, height = box(true)
  love.graphics.push("all")
  love.graphics.clear(0.07, 0.09, 0.13)
  love.graphics.setColor(INK)
  love.graphics.printf(options.title, title_font, x, y - 140, width, "center")
  love.graphics.setFont(font)
  if options.schema then
    draw_box(false, "Host a game")
  end
  draw_box(true, "Join a game")
  local hint = "Paste an invite with Ctrl+V, or type a code.\nLeave it empty to join a window on this machine."
  love.graphics.setColor(typed == "" and FAINT or INK)
  love.graphics.printf(typed == "" and hint or panzer.text(typed, 150) .. "_", x + 16, y + 46, width - 32, "center")
  love.graphics.setColor(RED)
  love.graphics.printf(problem, x, y + height + 16, width, "center")
  love.graphics.pop()
end

return menu
