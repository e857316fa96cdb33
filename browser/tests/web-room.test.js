// Chromium, Firefox, LÖVE and Rust bots in one room.
/* global settle, sleep */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as wait } from "node:timers/promises";
import { promisify } from "node:util";
import { inFirefox } from "./firefox.js";
import { env, inRepository, run, udpLink } from "./panzer.js";
import { folderOf, pageWith, serveGame } from "./web.js";

const HEADER = `
typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ char name[16]; } player; // @entity
typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } beacon; // @entity @server`;
// The beacon swings by the machine's clock, so each client knows where it really is.
const RULES = `
  local ffi = require "ffi"
  ffi.cdef "int gettimeofday(long *time, void *zone);"
  local beacon, time = server:spawn("lobby", "beacon"), ffi.new "long[2]"
  server:every(1 / 60, function()
    ffi.C.gettimeofday(time, nil)
    local now = tonumber(time[0]) + tonumber(time[1]) / 1e6
    beacon.x, beacon.vx = 10 * math.sin(2 * now), 20 * math.cos(2 * now)
  end)`;

async function inLove(invite) {
  const paths = { LUA_PATH: `${inRepository("lua")}/?.lua;${inRepository("lua")}/?/init.lua`, PANZER_LIBRARY: inRepository("target/debug") };
  const { stdout } = await promisify(execFile)("love", [inRepository("browser/tests/love"), invite, HEADER], { env: { ...env, ...paths }, timeout: 60_000 });
  return Object.fromEntries(stdout.trim().split("\n").map((line) => [line.split("=")[0], Number(line.split("=")[1])]));
}

const inBrowser = (page, invite) => page.evaluate(async (invite) => {
  const player = await settle(invite, { link: "far" });
  const { client } = player;
  const [me, began, firsts, travels, errors] = [client.spawn("player", { name: "browser" }), Date.now() / 1000, new Map(), {}, []];
  player.step = () => {
    const now = Date.now() / 1000;
    [me.x, me.vx] = [5 * (now - began), 5];
    client.update();
    for (const [id, it] of client.entities("player")) {
      const name = ["love", "browser", "firefox"].includes(it.name) ? it.name : "bot";
      firsts.set(id, firsts.get(id) ?? it.x + it.y);
      travels[name] = Math.max(travels[name] ?? 0, Math.abs(it.x + it.y - firsts.get(id)));
    }
    for (const [, beacon] of client.entities("beacon")) if (now - began > 3) errors.push(Math.abs(beacon.x - 10 * Math.sin(2 * now)));
  };
  await sleep(11);
  return { ...travels, error: errors.reduce((sum, error) => sum + error) / errors.length };
}, invite);

test("each sees the others move, and the browser errs by at most twice what LÖVE does", async (t) => {
  const [{ invite }, page, folder] = await Promise.all([serveGame(t, HEADER, RULES), pageWith(t, HEADER), folderOf(t, { "game.h": HEADER })]);
  const playing = run("bots", invite, "--schema", join(folder, "game.h"), "--count", "2", "--duration", "9", "--json");
  const [love, browser, bots] = await Promise.all([inLove(invite), inBrowser(page, invite), playing]);
  t.diagnostic(JSON.stringify({ love, browser }));
  assert.ok([love.browser, love.bot, browser.love, browser.bot].every((travel) => travel > 5));
  // Each bot has the other in view, and the beacon.
  assert.ok(JSON.parse(bots.stdout).visible_mean > 3, bots.stdout);
  assert.ok(browser.error < 2 * love.error);
});

// It moves a player until it has seen the others move and has resumed once, and gives its id before and after.
async function playInFirefox(panzer, { invite, header }, tell) {
  const client = panzer.connect(invite, await panzer.schema(header), { timeout: 60 });
  const [firsts, movers, ids] = [new Map(), new Set(), []];
  let me;
  client.on("join", () => ((me = client.spawn("player", { name: "firefox", vx: 5 })), ids.push(client.id()), tell("joined")));
  client.on("reconnect", () => ids.push(client.id()));
  while (client.status() !== "disconnected" && ids.length < 2) {
    client.update();
    for (const [id, it] of client.entities("player")) {
      firsts.set(id, firsts.get(id) ?? it.x + it.y);
      if (it !== me && Math.abs(it.x + it.y - firsts.get(id)) > 5) movers.add(["love", "browser"].includes(it.name) ? it.name : "bot");
    }
    await new Promise((resolve) => setTimeout(resolve, 16));
  }
  return { movers: [...movers].sort(), ids, reason: client.reason() };
}

test("Chromium with UDP dropped, Firefox, LÖVE and bots see each other move, and Firefox outlasts an outage", async (t) => {
  const [server, page, folder] = await Promise.all([serveGame(t, HEADER, RULES, ["--websocket", "127.0.0.1:0"]), pageWith(t, HEADER), folderOf(t, { "game.h": HEADER })]);
  // Firefox gets the invite without its WebSocket, so that it must use WebTransport.
  const [dropped, link] = await Promise.all([udpLink(t, server, true), udpLink(t, { ...server, invite: server.invite.replace(/\.WS\w+$/, "") })]);
  const firefox = await inFirefox(t, playInFirefox, { invite: link.invite, header: HEADER });
  const done = once(firefox, "done");
  await Promise.race([once(firefox, "joined"), done.then(([{ reason }]) => assert.fail(reason))]);

  const playing = run("bots", server.invite, "--schema", join(folder, "game.h"), "--count", "2", "--duration", "9", "--json");
  const [love, browser] = await Promise.all([inLove(server.invite), inBrowser(page, dropped.invite), playing]);
  t.diagnostic(JSON.stringify({ love, browser }));
  assert.ok([love.browser, love.firefox, love.bot, browser.love, browser.firefox, browser.bot].every((travel) => travel > 5));

  link.isDown = true;
  await wait(7000);
  link.isDown = false;
  assert.deepEqual((await done)[0], { movers: ["bot", "browser", "love"], ids: [1, 1] });
});
