// A kill-cam, a recording, and a schema that is newer than the server's.
/* global panzer, settle, until, thrown, game */

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folderOf, pageWith, serveGame } from "./web.js";

const HEADER = `
typedef struct { float x, y; /* @position */ uint8_t laps; } runner; // @entity
typedef struct { uint8_t n; } wave; // @event`;
const GROWN = `${HEADER}
typedef struct { float x, y; /* @position */ } pet; // @entity @since 2
typedef struct { uint8_t n; } dance; // @event @since 2 @reply wave`;

test("a client replays its last seconds, and a page plays a server's recording", async (t) => {
  const folder = await folderOf(t);
  const [{ invite }, page] = await Promise.all([serveGame(t, HEADER, "", ["--record", folder]), pageWith(t, HEADER)]);
  const killCam = await page.evaluate(async (invite) => {
    const [{ client }, { client: witness }] = [await settle(invite), await settle(invite, { history: 60 })];
    const runner = client.spawn("runner");
    for (let laps = 1; laps <= 3; laps++) {
      client.send("wave", { n: (runner.laps = laps) });
      const due = witness.serverTime() + 0.7;
      await until(() => witness.get(panzer.id(runner))?.laps === laps && witness.serverTime() > due);
    }
    window.watch = (replay) => {
      const [waves, laps] = [[], () => [...replay.entities("runner")].map(([, it]) => it.laps)];
      replay.on("wave", ({ n }) => waves.push(n));
      replay.setSpeed(4);
      while (replay.time() < replay.duration()) replay.update(0.02);
      const atEnd = laps();
      replay.seek(0);
      const outcome = { waves, atEnd, isEarlier: !(laps()[0] > 1), isSaved: replay.save().length > 0 };
      replay.close();
      return { ...outcome, afterClose: thrown(() => replay.seek(0)) };
    };
    return [window.watch(witness.replay()), thrown(() => client.replay())];
  }, invite);
  const expected = { waves: [1, 2, 3], atEnd: [3], isEarlier: true, isSaved: true, afterClose: "the replay is closed" };
  assert.deepEqual(killCam[0], expected);
  assert.match(killCam[1], /setting `history`/);

  const watchFile = () => page.evaluate((bytes) => window.watch(panzer.replay(Uint8Array.from(bytes), game)), [...readFileSync(join(folder, readdirSync(folder)[0]))]);
  // The file is written once a second.
  for (let tries = 0; tries < 100 && (await watchFile()).waves.length < 3; tries++) await page.waitForTimeout(100);
  assert.deepEqual(await watchFile(), expected);
  assert.match(await page.evaluate(() => thrown(() => panzer.replay(new Uint8Array(99), game))), /neither a save nor a recording/);
});

test("a newer page plays with an older server, and is told what that lacks", async (t) => {
  const [{ invite }, page] = await Promise.all([serveGame(t, HEADER, ""), pageWith(t, GROWN)]);
  const outcome = await page.evaluate(async (invite) => {
    const { client } = await settle(invite);
    const cause = await client.request("dance").catch((error) => error.cause);
    return [client.schemaVersion(), client.send("wave"), cause, thrown(() => client.spawn("pet"))];
  }, invite);
  assert.deepEqual(outcome, [1, true, "schema", "the other end's schema is of version 1, which has no `pet`"]);
});
