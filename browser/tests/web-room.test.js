// Chromium, LÖVE and Rust bots in one room.
/* global settle, sleep */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { env, inRepository, run } from "./panzer.js";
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
      const name = ["love", "browser"].includes(it.name) ? it.name : "bot";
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
