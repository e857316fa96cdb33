// The example page, the tutorial's, and a project that has the package from `npm pack`.
/* global settle, until */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { createServer, build } from "vite";
import { newPage, overflowing, press, says } from "./chromium.js";
import { inRepository, relay, run, serve } from "./panzer.js";
import { folderOf, pageWith, site } from "./web.js";

const read = (path) => readFile(inRepository(path), "utf8");
const exec = (folder, program, ...words) => promisify(execFile)(program, words, { cwd: folder });
const [GAME, RULES] = ["game.h", "rules.lua"].map((name) => inRepository(`lua/example/${name}`));

// A second player, who can be asked whether something has become true of the first.
async function watcher(t, invite, header) {
  const page = await pageWith(t, header);
  await page.evaluate(async (invite) => {
    const { client } = await settle(invite);
    window.first = await until(() => [...client.entities("player")][0]?.[1]);
    window.atStart = { ...window.first };
    for (const name of client.schema.events) client.on(name, () => (window.event_ = name));
  }, invite);
  return (test) => page.waitForFunction(test, undefined, { polling: 20 });
}

test("the example plays the game that `panzer new` writes, by keyboard", async (t) => {
  const [{ invite }, page, origin] = await Promise.all([serve(t, [GAME, "--rules", RULES]), newPage(t), site(t)]);
  assert.equal(await read("web/example/game.h"), await readFile(GAME, "utf8"));
  await page.goto(`${origin}/example/#${invite}`);
  await says(page, "#status", "You are Player 1");
  const sees = await watcher(t, invite, await read("web/example/game.h"));
  await page.keyboard.down("ArrowRight");
  await sees(() => window.first.x > window.atStart.x + 50);
  await page.keyboard.press("Space");
  await sees(() => window.event_ === "ripple");

  await page.keyboard.up("ArrowRight");
  await page.reload();
  await says(page, "#status", "You are Player 1");
  await page.keyboard.down("ArrowDown");
  await sees(() => window.first.y > window.atStart.y + 50);
});

test("on a phone it asks for an invite, and is played by touch", async (t) => {
  const [{ invite }, page, origin] = await Promise.all([serve(t, [GAME, "--rules", RULES]), newPage(t, "small portrait"), site(t)]);
  await page.goto(`${origin}/example/?invite=${invite.slice(0, -9)}`);
  await says(page, "#status", /cut short/);
  await page.fill("#invite", invite);
  await press(page, "button");
  await says(page, "#status", "You are Player 1");
  assert.deepEqual(await overflowing(page, "body *"), []);
  const [sees, fingers] = [await watcher(t, invite, await read("web/example/game.h")), await page.context().newCDPSession(page)];
  await press(page, "canvas");
  await sees(() => window.event_ === "ripple");
  await fingers.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: 150, y: 300 }] });
  await fingers.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: 150, y: 220 }] });
  await sees(() => window.first.y < window.atStart.y - 50);
});

test("from a link that fails, each Join tries what is in the form, with its password", async (t) => {
  const flags = [GAME, "--password", "sesame", "--relay", (await relay(t)).address];
  const [{ invite, code }, page, origin] = await Promise.all([serve(t, flags), newPage(t), site(t)]);
  await page.goto(`${origin}/example/#${invite.slice(0, -9)}`);
  for (const [typed, password, outcome] of [[invite, "", /password/], ["100% wrong", "", /address/], [code, "barley", /password/], [code, "sesame", /You are/]]) {
    await page.fill("#invite", typed);
    await page.fill("#password", password);
    await press(page, "button");
    await says(page, "#status", outcome);
  }
  assert.equal(page.url(), `${origin}/example/#${code}`);
  await page.reload();
  await says(page, "#status", "You are Player 1");
});

test("the example tries again until its server is back, and names a file that is missing", async (t) => {
  const flags = [GAME, "--key-file", join(await folderOf(t), "key")];
  const [first, page, origin] = await Promise.all([serve(t, flags), newPage(t), site(t)]);
  await first.stop();
  await page.goto(`${origin}/example/#${first.invite}`);
  await says(page, "#status", /check that it is running.*Trying again/);
  await serve(t, [...flags, "--listen", first.address]);
  await says(page, "#status", "You are Player 1");
  for (const [file, words] of [[/game\.h$/, /game.h cannot be loaded: 404/], [/wasm\.js$/, /A file of the game is missing/]]) {
    await page.route(file, (route) => route.fulfill({ status: 404 }));
    await page.reload();
    await says(page, "#status", words);
  }
});

test("the tutorial's page is seen to move", async (t) => {
  const tutorial = await read("docs/tutorial-web.md");
  const codeIn = (language) => tutorial.split(`\`\`\`${language}\n`)[1].split("```")[0];
  const folder = await folderOf(t, { "game.h": codeIn("c"), "index.html": codeIn("html") });
  await cp(inRepository("web/dist"), join(folder, "panzer"), { recursive: true });
  const [{ invite }, page] = await Promise.all([serve(t, [join(folder, "game.h")]), newPage(t)]);
  await page.goto(`${await site(t, folder)}/#${invite}`);
  const sees = await watcher(t, invite, codeIn("c"));
  await page.mouse.click(400, 300);
  await sees(() => window.first.x > 300 && window.event_ === "ping");
});

const MAIN = `
import { connect, schema } from "panzer-net";
import type { Game, Player } from "./game";

const client = connect(location.hash.slice(1), await schema<Game>(await (await fetch("game.h")).text()));
client.on("join", () => {
  const me: Player = client.spawn("player", { name: "Alice", colour: [1, 2, 3] });
  me.x += me.score;
  document.body.textContent = \`\${me.name} is in \${client.room()}\`;
});
client.on("ripple", ({ x }, sender) => x.toFixed(sender));
client.on("enter", (_, kind, entity) => kind === "player" && entity.name);
client.off("exit", client.on("exit", (id) => id.toFixed()));
client.on("despawn", (id, kind) => kind.repeat(id));
setInterval(() => client.update(), 16);

export function mistakes() {
  // @ts-expect-error
  client.spawn("player", { nmae: "Alice" });
  // @ts-expect-error
  client.send("coin");
  // @ts-expect-error
  for (const [, coin] of client.entities("coin")) coin.x = "1";
  // @ts-expect-error
  for (const [, player] of client.entities("player")) player.score += 1;
}`;

test("`npm pack` fails until the client has been built", async (t) => {
  const folder = await folderOf(t, { "package.json": await read("web/package.json") });
  await assert.rejects(exec(folder, "npm", "pack"), /run scripts\/build-web/);
});

test("the package from `npm pack` has its types, and joins from Vite, in development and built", async (t) => {
  const root = await folderOf(t, {
    "package.json": '{ "type": "module" }',
    "index.html": '<link rel="icon" href="data:,"><script type="module" src="main.ts"></script>',
    "main.ts": MAIN,
    "game.h": await readFile(GAME),
    "game.ts": (await run("check", GAME, "--typescript")).stdout,
  });
  const { stdout: archive } = await exec(root, "npm", "pack", "--silent", inRepository("web"));
  await exec(root, "npm", "install", "--offline", "--no-audit", "--no-fund", `./${archive.trim()}`);
  const options = "--noEmit --strict --target es2022 --module preserve main.ts".split(" ");
  await exec(root, inRepository("browser/node_modules/.bin/tsc"), ...options).catch(({ stdout }) => assert.fail(stdout));

  await build({ root, logLevel: "error", build: { target: "es2022" } });
  await writeFile(join(root, "dist/game.h"), await readFile(GAME));
  const development = await (await createServer({ root, logLevel: "error", server: { host: "127.0.0.1", port: 0, watch: null } })).listen();
  const [{ invite }, page] = await Promise.all([serve(t, [GAME]), newPage(t)]);
  try {
    for (const url of [development.resolvedUrls.local[0], `${await site(t, join(root, "dist"))}/`]) {
      await page.goto(`${url}#${invite}`);
      await says(page, "body", "Alice is in lobby");
    }
  } finally {
    await development.close();
  }
});
