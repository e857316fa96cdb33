// Polls for scenes and shares them out. Players choose the names of rooms and of themselves, so
// text only ever enters the page as text.

import { Watch, choice, choose } from "./choice.js";
import { Inspector } from "./inspector.js";
import { RoomMap, colourOf } from "./map.js";
import { ClientTable } from "./table.js";
import { bytesPerSecond, milliseconds, percent, whole } from "./units.js";

const POLL_MS = 200;
const RETRY_MS = 1000;
const LATE_MS = 1500;
const PATIENCE_MS = 10_000;
// Rates are taken over this many scenes.
const RATE_SCENES = 6;

const element = (id) => document.getElementById(id);
const inspector = new Inspector(element("inspector"));
const map = new RoomMap(element("map"), (dot) => {
  inspector.choose(dot?.id);
  chooseClient(dot?.owner);
});
const table = new ClientTable(element("scroller"), element("filter"), element("count"), chooseClient);
const watch = new Watch();
const recentTotals = [];
let shownRoom = "";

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
  select.title = room;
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
    return view.others === null ? `${player}'s view is secret` : `${player} has ${whole(view.others)} in view`;
  }
  if (is_truncated) return `Only the first ${whole(entities.length)} entities are drawn`;
  if (entities.length === 0) return "Nothing in this room has a position";
  return "Click a client to see its view. Drag to pan, scroll or pinch to zoom";
}

function showNotice(notice) {
  const [text, button] = element("notice").children;
  element("notice").hidden = !notice;
  button.hidden = !notice?.action;
  if (notice && text.textContent !== notice.text) [text.textContent, button.textContent] = [notice.text, notice.action];
}

function showState(isLive) {
  document.body.classList.toggle("live", isLive);
  const [state, text] = [element("state"), isLive ? "live" : "no answer"];
  if (state.textContent !== text) state.textContent = text;
}

function show({ scene, notice }) {
  if (scene.room !== shownRoom) element("scroller").scrollTop = 0;
  shownRoom = scene.room;
  showTotals(scene.totals);
  showRooms(scene);
  showLegend(scene);
  showNotice(notice);
  element("caption").textContent = notice && scene.clients.length === 0 ? "" : caption(scene);
  inspector.refresh(scene);
  map.markedId = inspector.shownId;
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
  const late = setTimeout(showState, LATE_MS, false);
  const scene = await fetchScene().catch(() => null);
  clearTimeout(late);
  setTimeout(poll, scene ? POLL_MS : RETRY_MS);
  showState(scene !== null);
  if (scene && asked === location.hash) show(watch.follow(scene));
}

element("room").addEventListener("change", ({ target }) => watch.chooseRoom(target.value));
element("notice").lastElementChild.addEventListener("click", () => watch.chooseRoom(shownRoom));
element("axes").addEventListener("change", ({ target }) => map.setUpAxis(Number(target.value)));
element("fit").addEventListener("click", () => map.fit());
element("closer").addEventListener("click", () => map.zoomBy(2));
element("further").addEventListener("click", () => map.zoomBy(1 / 2));
poll();
