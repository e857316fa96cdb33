// Kinds that are stepped together, events from a tick and pulses, in the JavaScript client.
/* global panzer, settle, sleep, until, thrown */

import assert from "node:assert/strict";
import { test } from "node:test";
import { pageWith, serveGame } from "./web.js";

const HEADER = `
// @entity @server @simulated 60 @authoritative
typedef struct {
  float x, y; // @position @step 0.01
  bool shove; // @input @pulse
} pusher;
// @entity @server @simulated 60 @authoritative
typedef struct { float x, y; /* @position @step 0.01 */ } crate;
typedef struct { float to; } scrape; // @event @server`;
const RULES = `
  server:spawn("lobby", "crate", { x = 1 })
  server:on("join", function(client, room) server:transfer(server:spawn(room, "pusher"), client) end)
  server:simulate({ "pusher", "crate" }, function(world, _, tick)
    for _, pusher in world:entities("pusher") do
      for _, crate in world:entities("crate") do
        if pusher.shove then
          crate.x = crate.x + 1
          tick:emit("scrape", { to = crate.x })
        end
      end
    end
  end)`;

test("a shove is predicted, counts once, and is heard once", async (t) => {
  const [server, page] = await Promise.all([serveGame(t, HEADER, RULES), pageWith(t, HEADER)]);
  const seen = await page.evaluate(async (invite) => {
    const { client } = await settle(invite, { link: "far" });
    const [order, rooms] = [[], new Set()];
    client.simulate(["pusher", "crate"], (world, _, tick) => {
      rooms.add(`${tick.room} ${typeof tick.rewound}`);
      for (const [id] of world.entities("pusher")) {
        for (const [, crate] of world.entities("crate")) {
          if (!world.get(id).shove) continue;
          tick.emit("scrape", { to: ++crate.x });
          if (!tick.replay) order.push(`predicted ${crate.x}`);
        }
      }
    });
    client.on("scrape", ({ to }) => order.push(`heard ${to}`));
    const [me, crate] = await Promise.all(["pusher", "crate"].map((kind) => until(() => [...client.entities(kind)][0]?.[1])));
    await until(() => client.owner(panzer.id(me)) === client.id());
    await sleep(0.5);
    for (const heard of [2, 4]) {
      me.shove = true;
      await until(() => order.length >= heard);
    }
    await sleep(1);
    return [order, crate.x.toFixed(2), me.shove, [...rooms], thrown(() => client.simulate(["crate", "crate"], () => {}))];
  }, server.invite);
  assert.deepEqual(seen.slice(0, 4), [["predicted 2", "heard 2", "predicted 3", "heard 3"], "3.00", false, ["lobby boolean"]]);
  assert.match(seen[4], /named twice/);
});
