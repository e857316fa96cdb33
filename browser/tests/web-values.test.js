// The JavaScript client's structs, with no server.
/* global panzer, game, thrown */

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { inRepository } from "./panzer.js";
import { pageWith } from "./web.js";

const HEADER = `
enum { SWORD = 3 };
typedef struct { uint8_t what; int16_t many; } item;
typedef struct {
  float x, y;     // @position @step 0.01
  uint8_t hp;     // @default 100
  bool alive; int mood : 3; uint64_t account;
  char name[8];
  uint8_t grid[2][2];
  uint8_t count;
  item bag[4];    // @length count
} hero; // @entity`;

test("values become the bytes that C has, and come back", async (t) => {
  const page = await pageWith(t, HEADER);
  const [bytes, back, sword] = await page.evaluate(() => {
    const values = { x: 1, alive: true, mood: -2, account: 2n ** 64n - 1n, name: "Zoë", grid: [[], [0, 7]], bag: [{ what: 1, many: -2 }] };
    const bytes = game.encode("hero", values);
    return [[...bytes], panzer.copy(game.decode("hero", bytes)), game.constants.SWORD];
  });
  const hex = "0000803f00000000" + "6401060000000000" + "ff".repeat(8) + "5a6fc3ab00000000" + "000000070100" + "0100feff" + "00".repeat(14);
  assert.equal(Buffer.from(bytes).toString("hex"), hex);
  const rest = { account: 2n ** 64n - 1n, name: "Zoë", grid: [[0, 0], [0, 7]], count: 1, bag: [{ what: 1, many: -2 }] };
  assert.deepEqual([back, sword], [{ x: 1, y: 0, hp: 100, alive: true, mood: -2, ...rest }, 3]);
});

test("a misspelt field or a bad value throws at its line, and changes nothing", async (t) => {
  const page = await pageWith(t, HEADER);
  const cases = {
    "hero.nmae": "no field `nmae`: did you mean `name`",
    "hero.hpp = 1": "did you mean `hp`",
    "hero.x = NaN": "`x` holds a finite number, not NaN",
    "hero.x = '1'": 'not the text "1"',
    "hero.x = 1e20": "within ±1.0e\\+12",
    "hero.hp = 256": "from 0 to 255, not 256",
    "hero.hp = 1.5": "whole numbers",
    "hero.mood = 4": "from -4 to 3",
    "hero.alive = undefined": "true or false, not undefined",
    "hero.name = 'ééééé'": "10 bytes does not fit `name`",
    "hero.grid[1][2] = 0": "elements 0 to 1",
    "hero.grid.pop()": "cannot lose",
    "hero.bag = [{}, {}, {}, {}, {}]": "too long: it holds 4",
    "hero.bag.push({}, {}, {}, {})": "too long",
    "hero.bag.unshift({ what: 300 })": "from 0 to 255",
    "hero.sprite = 1": "it has x, y, hp",
    "panzer.connect('', game)": "there is no invite",
    "hero.bag.push({ wat: 1 })": "did you mean `what`",
    "hero.count = 5": "0 to 4 elements",
    "game.encode('heor')": "did you mean `hero`",
    "panzer.connect('localhost:2809', game)": "bare address.*invite",
    "panzer.connect('panzer://localhost:2809#1.ABC', game)": "cut short",
    "panzer.connect('panzer://game.example', game, { half_life: 1 })": "no setting `half_life`.*halfLife",
  };
  for (const [code, expected] of Object.entries(cases)) {
    const [message, isSame] = await page.evaluate((code) => {
      const bytes = game.encode("hero", { hp: undefined, bag: [{ what: 1 }] });
      const hero = game.decode("hero", bytes);
      return [thrown(() => eval(code)), String(game.encode("hero", hero)) === String(bytes)];
    }, code);
    assert.match(message ?? "nothing was thrown", new RegExp(expected), code);
    assert.ok(isSame, code);
  }
  await assert.rejects(page.evaluate(() => panzer.schema("// @entity\ntypedef struct { flot x; } a;", "a.h")), /a\.h:2: typedef.*\n.*help/);
});

test("a list takes an array's own methods", async (t) => {
  const page = await pageWith(t, HEADER);
  const steps = await page.evaluate(() => {
    const hero = game.decode("hero", game.encode("hero", { bag: [{ what: 2 }, { what: 3 }] }));
    const deeds = [
      ({ bag }) => bag.unshift({ what: 9 }, { what: 1 }),
      ({ bag }) => bag.sort((a, b) => a.what - b.what),
      ({ bag }) => ([bag[0], bag[3]] = [bag[3], bag[0]]),
      ({ bag }) => bag.push(...bag.splice(0, 2)),
      () => (hero.bag = hero.bag.filter(({ what }) => what > 1)),
      () => (hero.count = 1),
      () => (hero.bag[hero.count] = { what: 5 }, hero.count++),
      () => (hero.bag[hero.count++] = { what: 6 }),
    ];
    return deeds.map((deed) => (deed(hero), `${hero.count}: ${game.decode("hero", game.encode("hero", hero)).bag.map((it) => it.what)}`));
  });
  assert.deepEqual(steps, ["4: 9,1,2,3", "4: 1,2,3,9", "4: 9,2,3,1", "4: 3,1,9,2", "3: 3,9,2", "1: 3", "2: 3,5", "3: 3,5,6"]);
});

test("sweeps and texts are as in Lua", async (t) => {
  const page = await pageWith(t, HEADER);
  const results = await page.evaluate(() => {
    const ray = panzer.sweep([0, 0], [100, 0]);
    return [ray.hitsSphere([52, 0], 2), ray.hitsSphere([52, 3], 2), ray.hitsBox([50, 0], [1, 10], Math.PI / 2).toFixed(3), panzer.text("aé😀", 6)];
  });
  assert.deepEqual(results, [0.5, undefined, "0.400", "aé"]);
});

test("a page downloads under 480 kB, though each file is gzipped by itself", async () => {
  const dist = inRepository("web/dist");
  const scripts = (await readdir(dist)).filter((name) => name.endsWith(".js"));
  const sizes = await Promise.all(scripts.map(async (name) => gzipSync(await readFile(join(dist, name))).length));
  const total = sizes.reduce((sum, size) => sum + size);
  assert.ok(total < 480_000, `${total}`);
});

test("a number that can be no id names nothing, and anything else is refused by name", async (t) => {
  const page = await pageWith(t, HEADER);
  const [ids, errors] = await page.evaluate(() => [
    [7n, 2n ** 64n - 1n, -1, 1.5, NaN].map((id) => panzer.id(id)),
    [() => panzer.id({}), () => game.decode("hero", new ArrayBuffer(64)), () => game.encode("hero", { x: 2n })].map(thrown),
  ]);
  assert.deepEqual(ids, [7, 0, 0, 0, 0]);
  assert.match(errors.join("\n"), /a live entity or its id.*\n.*must be a Uint8Array.*\n.*not the bigint 2/);
});

test("a panic in the core is thrown with its message", async (t) => {
  const page = await pageWith(t, "typedef struct { int n; } a; // @event");
  // No call of the package's own names a client that does not exist.
  const message = await page.evaluate(() => import("/dist/core.js").then(({ call }) => call("status", 99)).catch((error) => error.message));
  assert.match(message, /^a bug in Panzer: panicked at .*\ninvalid key/);
});
