// The game that `panzer new` writes, in a browser. The invite comes from the page's address, after # or ?invite=.

import { connect, schema } from "../dist/panzer.js";
import { watchControls } from "./controls.js";
import { HEIGHT, RADIUS, WIDTH, draw } from "./draw.js";

/** @import { Client } from "../dist/panzer.js" */

const [SPEED, GRIP] = [260, 8];
const COLOURS = [[120, 220, 130], [255, 170, 70], [90, 190, 255], [240, 110, 170], [190, 140, 255]];

/** @type {(selector: string) => any} */
const find = (selector) => document.querySelector(selector);
const [canvas, form, status] = ["canvas", "form", "#status"].map(find);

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
  const push = watchControls(canvas, () => me && client.send("ripple", { x: me.x, y: me.y }) && addRipple(me));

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
  client.on("disconnect", (reason) => show(false, `Disconnected: ${reason}`));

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

// An invite has a # of its own.
const invite = (new URLSearchParams(location.search).get("invite") ?? "") + location.hash;
addEventListener("hashchange", () => location.reload());
try {
  form.invite.value = decodeURIComponent(invite.replace(/^#/, ""));
  const game = await schema(await (await fetch("game.h")).text(), "game.h");
  if (form.invite.value) play(connect(form.invite.value, game, { ticket: sessionStorage.ticket ?? localStorage.ticket }));
  show(Boolean(form.invite.value), form.invite.value ? "Connecting…" : "");
} catch (error) {
  show(false, /** @type {Error} */ (error).message);
}
