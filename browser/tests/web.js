// Pages that have the JavaScript client, and servers for them to play on.

import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { newPage } from "./chromium.js";
import { inRepository, serve } from "./panzer.js";

const TYPES = { ".js": "text/javascript", ".html": "text/html" };

// A folder with these files, for as long as the test lasts.
export async function folderOf(t, files = {}) {
  const folder = await mkdtemp(join(tmpdir(), "panzer-"));
  t.after(() => rm(folder, { recursive: true }));
  await Promise.all(Object.entries(files).map(([name, contents]) => writeFile(join(folder, name), contents)));
  return folder;
}

// Serves a folder on loopback, and returns its origin. A file that is not there is an empty page.
export async function site(t, root = inRepository("web")) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://any").pathname.replace(/\/$/, "/index.html");
    response.setHeader("content-type", TYPES[extname(path)] ?? "text/plain");
    response.end(await readFile(join(root, path)).catch(() => ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${server.address().port}`;
}

export async function serveGame(t, header, rules, flags = []) {
  const folder = await folderOf(t, { "game.h": header, "rules.lua": `return function(server)\n${rules}\nend` });
  return serve(t, [join(folder, "game.h"), "--rules", join(folder, "rules.lua"), ...flags]);
}

// A page that has `panzer`, the schema as `game`, and these helpers.
export async function pageWith(t, header, origin) {
  const page = await newPage(t);
  await page.goto(`${origin ?? (await site(t))}/`);
  await page.evaluate(async (header) => {
    const panzer = await import("/dist/panzer.js");
    const game = await panzer.schema(header, "game.h");
    // Each is updated in every frame, after its `step`, unless it `isAway`. Its events are kept in `heard`.
    const start = (invite, settings) => {
      const player = { client: panzer.connect(invite, game, settings), heard: [], step() {}, isAway: false };
      const names = ["join", "enter", "exit", "despawn", "transfer", "correct", "refused", "room", "roomRefused", "reconnect", "disconnect"];
      for (const name of names) player.client.on(`panzer.${name}`, (...details) => player.heard.push([name, ...details]));
      const frame = () => {
        requestAnimationFrame(frame);
        if (player.isAway) return;
        player.step();
        player.client.update();
      };
      requestAnimationFrame(frame);
      return player;
    };
    const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    const until = async (read) => {
      for (const deadline = performance.now() + 30_000; performance.now() < deadline; await sleep(0.01)) if (read()) return read();
      throw new Error(`never: ${read}`);
    };
    const settle = async (invite, settings) => {
      const player = start(invite, settings);
      await until(() => player.client.status() !== "connecting");
      return player;
    };
    const thrown = (work) => {
      try {
        work();
      } catch (error) {
        return error.message;
      }
    };
    Object.assign(window, { panzer, game, start, settle, sleep, until, thrown });
  }, header);
  return page;
}
