# For test scripts whose machines are network namespaces. All that it makes is removed at the exit.
# It needs root, iproute2, and target/debug from `cargo build --workspace`.
panzer=$PWD/target/debug/panzer work=$(mktemp -d) id=pz$$
started=() machines=()

finish() {
  kill "${started[@]}" 2>/dev/null || true
  wait
  for name in "${machines[@]}"; do ip netns delete "$id-$name" 2>/dev/null || true; done
  rm -rf "$work"
}
trap finish EXIT
on() { ip netns exec "$id-$1" "${@:2}"; }
start() { ip netns exec "$id-$1" timeout 120 "${@:3}" >"$work/$2.log" 2>&1 & started+=($!); }
await() { timeout 60 sh -c 'until grep -m 1 "$0" "$1"; do sleep 0.1; done' "$2" "$work/$1.log" || { tail "$work"/*.log; exit 1; }; }

add_machine() { machines+=("$1") && ip netns add "$id-$1" && on "$1" ip link set lo up; }
# Joins two machines, the first of which is the second's way out, on the network $3.0/24.
cable() {
  ip link add "to-${2:0:8}" netns "$id-$1" type veth peer name out netns "$id-$2"
  on "$1" sh -c "ip address add $3.1/24 dev to-${2:0:8} && ip link set to-${2:0:8} up"
  on "$2" sh -c "ip address add $3.2/24 dev out && ip link set out up && ip route add default via $3.1"
}
