// The game that `panzer new` writes, in a browser. The invite comes from the page's address, after # or ?invite=.

import { connect, schema } from "../dist/panzer.js";
import { watchControls } from "./controls.js";
import { HEIGHT, RADIUS, WIDTH, draw } from "./draw.js";

/** @import { Client } from "../dist/panzer.js" */

const [SPEED, GRIP] = [260, 8];
const [PASSING_CAUSES, RETRY_MS] = [["unreachable", "timed_out", "shutdown"], 5000];
const COLOURS = [[120, 220, 130], [255, 170, 70], [90, 190, 255], [240, 110, 170], [190, 140, 255]];

/** @type {(selector: string) => any} */
const find = (selector) => document.querySelector(selector);
const [canvas, form, status] = ["canvas", "form", "#status"].map(find);
/** What a tap or Space does. @type {() => unknown} */
let act = () => undefined;
const push = watchControls(canvas, () => act());
/** @type {number | undefined} */
let retry;

/** Shows the game, or else the form that asks for an invite. @type {(isPlaying: boolean, words: string) => void} */
function show(isPlaying, words) {
  [form.hidden, canvas.hidden, find("#help").hidden] = [isPlaying, !isPlaying, !isPlaying];
  status.textContent = words;
}

/** The new position and velocity along one axis. Others predict by the velocity, so a wall stops it. */
function move(/** @type {number[]} */ [position, velocity, push, limit], /** @type {number} */ dt) {
  velocity += (push * SPEED - velocity) * Math.min(1, GRIP * dt);
  const wanted = position + velocity * dt;
  position = Math.max(RADIUS, Math.min(limit - RADIUS, wanted));
  return [position, position === wanted ? velocity : 0];
}

/** @param {Client} client */
function play(client) {
  /** @type {Record<string, any> | undefined} */
  let me;
  /** @type {{x: number, y: number, born: number}[]} */
  let ripples = [];
  const addRipple = (/** @type {Record<string, any>} */ { x, y }) => ripples.push({ x, y, born: performance.now() });
  // An event goes to the others, and not back to its sender.
  act = () => me && client.send("ripple", { x: me.x, y: me.y }) && addRipple(me);

  const enter = () => {
    // The first outlasts a reload of this tab, and the second a restart of the browser.
    sessionStorage.ticket = localStorage.ticket = client.ticket();
    const [id, x, y] = [client.id() ?? 0, 120 + 400 * Math.random(), 120 + 240 * Math.random()];
    for (const [, player] of client.owned("player")) me = player;
    me ??= client.spawn("player", { x, y, colour: COLOURS[id % COLOURS.length], name: `Player ${id}` });
    show(true, `You are ${me.name}`);
  };
  client.on("join", enter);
  client.on("rejoin", enter);
  client.on("ripple", addRipple);
  client.on("reconnecting", () => show(true, "Reconnecting…"));
  client.on("reconnect", () => show(true, `You are ${me?.name}`));
  client.on("disconnect", (reason, cause) => {
    const mayPass = PASSING_CAUSES.includes(cause);
    show(false, `Disconnected: ${reason}.${mayPass ? " Trying again in a moment." : ""}`);
    if (mayPass) retry = setTimeout(join, RETRY_MS);
    client.close();
  });

  let last = performance.now();
  requestAnimationFrame(function frame() {
    const now = performance.now();
    const dt = Math.min((now - last) / 1000, 0.1);
    last = now;
    if (me) {
      const [right, down] = push();
      [me.x, me.vx] = move([me.x, me.vx, right, WIDTH], dt);
      [me.y, me.vy] = move([me.y, me.vy, down, HEIGHT], dt);
    }
    client.update();
    ripples = ripples.filter(({ born }) => now - born < 1000);
    draw(canvas, client, me, ripples);
    if (client.status() !== "disconnected") requestAnimationFrame(frame);
  });
}

function join() {
  clearTimeout(retry);
  try {
    const ticket = sessionStorage.ticket ?? localStorage.ticket;
    play(connect(form.invite.value, game, { ticket, password: form.password.value || undefined }));
    status.textContent = "Connecting…";
    form.hidden = true;
  } catch (error) {
    show(false, /** @type {Error} */ (error).message);
  }
}

async function readSchema() {
  const response = await fetch("game.h");
  if (!response.ok) throw new Error(`game.h cannot be loaded: ${response.status} ${response.statusText}`);
  return schema(await response.text(), "game.h");
}

form.addEventListener("input", () => clearTimeout(retry));
form.addEventListener("submit", (/** @type {Event} */ event) => {
  event.preventDefault();
  history.replaceState(null, "", `${location.pathname}#${form.invite.value.trim()}`);
  sessionStorage.password = form.password.value;
  join();
});
addEventListener("hashchange", () => location.reload());

const game = await readSchema().catch((error) => {
  status.textContent = error.message;
  // There is nothing more to do.
  return /** @type {Promise<never>} */ (new Promise(() => {}));
});
// An invite has a # of its own.
const invite = (new URLSearchParams(location.search).get("invite") ?? "") + location.hash;
form.invite.value = new URLSearchParams(`text=${invite.replace(/^#/, "").replaceAll("&", "%26")}`).get("text");
form.password.value = sessionStorage.password ?? "";
if (form.invite.value) join();
else show(false, "");
