# For scripts that try a release's archives as a user would, with nothing of the checkout in reach.
unset PANZER_LIBRARY LD_LIBRARY_PATH LUA_PATH
scratch=$(mktemp -d) started=()

finish() {
  [ ${#started[@]} = 0 ] || kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT

# Unpacks the archive $1 into an empty folder below $2, and goes there.
unpack() {
  local folder="$scratch/$2/José's games"
  mkdir -p "$folder"
  tar -xzf - -C "$folder" --strip-components 1 <"$1"
  cd "$folder"
}

# Makes and packs a game with the command that the arguments run.
make_game() {
  "$@" new game >/dev/null
  "$@" pack game --out game.love | grep 'runs on'
  # An error unwinds through LuaJIT's machine code, which a cross-compiler may get wrong.
  { echo 'for _ = 1, 1000 do assert(not pcall(error, "caught")) end' && cat game/rules.lua; } >game/tried.lua
}

# Serves that game in the background with the command that the arguments run, and sets `invite`.
serve() {
  rm -f invite
  "$@" serve game/game.h --rules game/tried.lua --listen 127.0.0.1:0 --websocket 127.0.0.1:0 --monitor off \
    --duration "${DURATION:-12}" --require-encryption --key-file clé.key --invite-file invite >serve.log 2>&1 &
  server=$!
  started+=("$server")
  until [ -s invite ]; do
    kill -0 "$server" 2>/dev/null || { cat serve.log && return 1; }
    sleep 0.1
  done
  invite=$(cat invite)
}

await_server() { wait "$server" || { cat serve.log && return 1; }; }

# Has bots join it, with the command that the arguments run.
send_bots() { "$@" bots "$invite" --schema game/game.h --count 4 --duration 4; }
