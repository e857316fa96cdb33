// An entity's fields, on a real server with rules.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, press } from "./chromium.js";
import { marks, nextScene, watch } from "./monitor.js";
import { serve } from "./panzer.js";

const HEADER = `
typedef struct {
  float x, y; // @position
  char name[32];
  char code[16]; // @owner-only
  uint8_t count;
  uint8_t loot[9]; // @length count
} chest; // @entity
typedef struct { uint8_t round; } score; // @entity`;
const RULES = `return function(server)
  server:spawn("lobby", "chest", { x = 1.1, name = "<b>Old</b>", code = "open sesame", loot = { 7, 8 } })
  server:spawn("lobby", "score", { round = 3 })
  server:spawn("lobby", "score", { round = 4 })
end`;

const rows = (page) => page.$$eval("#inspector li", (items) => items.map((item) => [...item.children].map((it) => it.textContent).join("=")));

test("an entity is chosen on the map or from the list, and shows all but its secrets, as text", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "panzer-"));
  t.after(() => rm(folder, { recursive: true }));
  await Promise.all([writeFile(join(folder, "game.h"), HEADER), writeFile(join(folder, "rules.lua"), RULES)]);
  const server = await serve(t, [join(folder, "game.h"), "--rules", join(folder, "rules.lua")]);
  const page = await watch(t, server.url);
  await press(page, "#inspector summary");
  await nextScene(page);
  const [{ x, y }] = (await marks(page)).dots;
  await page.mouse.click(x, y);
  await becomes(() => rows(page), ["x=1.1", "y=0.0", "name=<b>Old</b>", "code=owner only", "count=2", "loot[0]=7", "loot[1]=8"]);
  assert.equal(await page.textContent("#inspector option:checked"), "chest 1, the server’s");
  assert.doesNotMatch(await (await fetch(`${server.url}internal/entity?entity=1`)).text(), /sesame/);

  await page.focus("#inspector select");
  for (const round of [3, 4]) {
    await page.keyboard.press("ArrowDown");
    await becomes(() => rows(page), [`round=${round}`]);
  }
  await page.reload();
  await becomes(() => rows(page), ["round=4"]);
});

test("it shows the chosen player's entity, leaves the table in sight on a phone, and forgets it at a restart", async (t) => {
  const server = await serve(t, ["--bots", "3"]);
  const page = await watch(t, server.url, "portrait");
  await press(page, "#inspector summary");
  await press(page, "tr[data-id='2']");
  const shown = () => page.textContent("#inspector option:checked");
  await becomes(shown, /client 2’s/);
  assert.ok((await page.locator("#scroller").boundingBox()).height > 60);

  await page.route(/internal\/scene/, async (route) => {
    const scene = await (await route.fetch()).json();
    await route.fulfill({ json: { ...scene, totals: { ...scene.totals, time: 0 } } });
  });
  await becomes(shown, "Choose here, or on the map");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
