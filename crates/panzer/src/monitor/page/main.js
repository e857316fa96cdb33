// Polls for scenes and shares them out. Players choose the names of rooms and of themselves, so
// text only ever enters the page as text.

import { RoomMap, colourOf } from "./map.js";
import { ClientTable } from "./table.js";
import { bytesPerSecond, milliseconds, percent, whole } from "./units.js";

const POLL_MS = 200;
const RETRY_MS = 1000;
const PATIENCE_MS = 10_000;
// Rates are taken over this many scenes.
const RATE_SCENES = 6;

const element = (id) => document.getElementById(id);
const map = new RoomMap(element("map"), chooseClient);
const table = new ClientTable(element("scroller"), element("filter"), element("count"), chooseClient);
const recentTotals = [];
let shownRoom = "";

// The choice of room and client lives in the URL, so that it survives a reload and can be shared.
const choice = () => new URLSearchParams(location.hash.slice(1));

function choose(parameters) {
  history.replaceState(null, "", `#${new URLSearchParams(parameters)}`);
}

// Choosing a client again, or none, clears the choice.
function chooseClient(client) {
  const isNew = client && String(client) !== choice().get("client");
  choose(isNew ? { room: shownRoom, client } : { room: shownRoom });
}

function showTotals(now) {
  if (recentTotals.at(-1)?.time > now.time) recentTotals.length = 0; // The server has restarted.
  if (recentTotals.push(now) > RATE_SCENES) recentTotals.shift();
  const gain = (key) => now[key] - recentTotals[0][key];
  const figures = {
    clients: whole(now.clients),
    entities: whole(now.entities),
    longest: milliseconds(now.longest_tick, 2),
    ...(gain("ticks") > 0 && {
      down: bytesPerSecond(gain("bytes_out") / gain("time")),
      up: bytesPerSecond(gain("bytes_in") / gain("time")),
      tick: milliseconds(gain("tick_time") / gain("ticks"), 2),
      busy: percent(gain("tick_time") / gain("time"), 1),
    }),
  };
  for (const [id, text] of Object.entries(figures)) element(id).textContent = text;
}

// Options are changed in place, since replacing them would close an open list.
function showRooms({ rooms, room }) {
  const select = element("room");
  if (select.length !== rooms.length) select.length = rooms.length;
  rooms.forEach(([name, clients], index) => {
    const [option, text] = [select.options[index], `${name} (${whole(clients)})`];
    if (option.textContent !== text) Object.assign(option, { value: name, textContent: text });
  });
  if (select.value !== room) select.value = room;
}

function showLegend({ entities, kinds }) {
  const counts = new Map();
  for (const { kind } of entities) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const items = [...counts].sort(([a], [b]) => a - b).map(([kind, count]) => {
    const item = document.createElement("li");
    item.textContent = `${kinds[kind]} × ${whole(count)}`;
    item.style.setProperty("--swatch", colourOf(kind));
    return item;
  });
  element("legend").replaceChildren(...items);
}

function caption({ rooms, entities, clients, view, is_truncated }) {
  if (rooms.length === 0) return "Nobody has joined yet";
  if (view) {
    const player = clients.find(({ id }) => id === view.client).player || `Client ${view.client}`;
    return `${player} has ${whole(view.entities.length)} in view`;
  }
  if (is_truncated) return `Only the first ${whole(entities.length)} entities are drawn`;
  if (entities.length === 0) return "Nothing in this room has a position";
  return "Click a client to see its view. Drag to pan, scroll to zoom";
}

function show(scene) {
  shownRoom = scene.room;
  showTotals(scene.totals);
  showRooms(scene);
  showLegend(scene);
  element("caption").textContent = caption(scene);
  map.show(scene);
  table.show(scene.clients, scene.view?.client);
}

async function fetchScene() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(`internal/scene?${choice()}`, { signal });
  return response.ok ? response.json() : null;
}

// One request at a time, and none from a hidden tab.
async function poll() {
  if (document.hidden) return setTimeout(poll, POLL_MS);
  const asked = location.hash;
  const scene = await fetchScene().catch(() => null);
  setTimeout(poll, scene ? POLL_MS : RETRY_MS);
  document.body.classList.toggle("live", scene !== null);
  const [state, text] = [element("state"), scene ? "live" : "no answer"];
  if (state.textContent !== text) state.textContent = text;
  if (scene && asked === location.hash) show(scene);
}

element("room").addEventListener("change", ({ target }) => choose({ room: target.value }));
element("axes").addEventListener("change", ({ target }) => map.setUpAxis(Number(target.value)));
element("fit").addEventListener("click", () => map.fit());
poll();
