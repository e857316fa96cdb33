// The JavaScript client's calls and events, on a real server.
/* global panzer, settle, sleep, until, thrown */

import assert from "node:assert/strict";
import { test } from "node:test";
import { pageWith, serveGame } from "./web.js";

const HEADER = `
typedef struct {
  float x, y;      // @position
  float vx, vy;    // @velocity x
  uint16_t score;  // @server
  uint8_t count;
  uint8_t bag[4];  // @length count
} walker; // @entity
typedef struct { float x, y; /* @position */ } crate; // @entity @shared
// @entity @simulated 60 @authoritative
typedef struct {
  float x, y;    // @position @step 0.01
  float vx, vy;  // @velocity x @step 0.01
  int8_t run;    // @input
} runner;
typedef struct { char text[16]; } chat; // @event`;
const RULES = `
  server:spawn("lobby", "crate", { x = 3 })
  server:simulate("runner", function(it, dt) it.vx = 6 * it.run; it.x = math.min(it.x + it.vx * dt, 2) end)
  server:on("chat", function() for _, it in server:entities("lobby", "walker") do it.score = 7 end end)`;

// A page with Alice and Bob in one room.
async function pair(t) {
  const [server, page] = await Promise.all([serveGame(t, HEADER, RULES, ["--list-rooms"]), pageWith(t, HEADER)]);
  await page.evaluate(async (invite) => {
    [window.alice, window.bob] = await Promise.all([settle(invite), settle(invite, { link: "broadband" })]);
  }, server.invite);
  return page;
}

test("writes, events and despawns reach another player in their order", async (t) => {
  const page = await pair(t);
  const seen = await page.evaluate(async () => {
    const [{ client: alice }, { client: bob, heard }] = [window.alice, window.bob];
    const me = alice.spawn("walker", { bag: [1] });
    const theirs = await until(() => bob.get(panzer.id(me)));
    const said = new Promise((resolve) => bob.on("chat", ({ text }, sender) => resolve([text, sender === alice.id(), [...theirs.bag]])));
    me.bag.push(2);
    alice.send("chat", { text: "look" });
    const seen = [await said, await until(() => me.score), thrown(() => (theirs.x = 1)).replace(/\d+/, "N")];
    alice.teleport(me, { x: 50 });
    await until(() => theirs.x === 50);
    seen.push(bob.position(theirs), bob.kind(theirs), bob.owner(theirs) === alice.id(), bob.newest(theirs).x);
    me.y = 4;
    seen.push(alice.despawn(me), alice.despawn(me));
    const [, , , last] = await until(() => heard.find(([name]) => name === "despawn"));
    return [...seen, last === theirs, last.y, [...bob.entities("walker")].length];
  });
  assert.deepEqual(seen, [["look", true, [1, 2]], 7, "walker N belongs to someone else", [50, 0, 0], "walker", true, 50, true, false, true, 4, 0]);
});

test("one of two who take a crate gets it, and a player changes room", async (t) => {
  const page = await pair(t);
  const seen = await page.evaluate(async () => {
    const players = [window.alice, window.bob];
    const crates = await Promise.all(players.map(({ client }) => until(() => [...client.entities("crate")][0]?.[1])));
    players.forEach(({ client }, index) => client.take(crates[index]) && (crates[index].y = index + 1));
    const loser = await until(() => players.find(({ heard }) => heard.some(([name]) => name === "refused")));
    const winner = 1 - players.indexOf(loser);
    await until(() => crates.every(({ y }) => y === winner + 1));
    const { client } = players[winner];
    const seen = [client.release(crates[winner]), client.changeRoom("cellar")];
    await until(() => client.room() === "cellar" && client.rooms().length === 2);
    // The loser may be on the slower link, and so hear of the release later.
    await until(() => loser.client.owner(crates[1 - winner]) !== client.id());
    return [...seen, client.leader() === client.id(), client.rooms().map(({ name }) => name).sort(), loser.client.owner(crates[1 - winner])];
  });
  assert.deepEqual(seen, [true, true, true, ["cellar", "lobby"], undefined]);
});

test("a function in JavaScript predicts what the server's in Lua decides", async (t) => {
  const page = await pair(t);
  const seen = await page.evaluate(async () => {
    const { alice, bob } = window;
    const run = (it, dt) => ((it.vx = 6 * it.run), (it.x = Math.min(it.x + it.vx * dt, 2)));
    for (const { client } of [alice, bob]) client.simulate("runner", run);
    const me = alice.client.spawn("runner", { run: 1 });
    await until(() => bob.client.get(panzer.id(me))?.x.toFixed(2) === "2.00");
    await sleep(0.5);
    return [me.x.toFixed(2), bob.client.get(panzer.id(me)).x.toFixed(2)];
  });
  assert.deepEqual(seen, ["2.00", "2.00"]);
});

test("a handler that throws spares the others, and one that closes ends it all", async (t) => {
  const page = await pair(t);
  const seen = await page.evaluate(async () => {
    const [{ client: alice }, bob, calls] = [window.alice, window.bob, []];
    bob.isAway = true;
    bob.client.on("chat", ({ text }) => text === "first" && null.oops);
    bob.client.on("chat", ({ text }) => (calls.push(text), text === "second" && (bob.client.send("chat", { text: "bye" }), bob.client.close())));
    const farewell = new Promise((resolve) => alice.on("chat", ({ text }) => resolve(text)));
    for (const text of ["first", "second", "third"]) alice.send("chat", { text });
    // As it is not updated for long, its client may be updated for it, and then reports the error.
    addEventListener("error", (event) => (calls.push("thrown"), event.preventDefault()));
    await until(() => (thrown(() => bob.client.update()) && calls.push("thrown"), bob.client.status() === "disconnected"));
    return [calls.sort(), await farewell, bob.client.send("chat"), [...bob.client.entities()], bob.client.id()];
  });
  assert.deepEqual(seen, [["first", "second", "thrown"], "bye", false, [], undefined]);
});

test("closing delivers the events that were sent just before, and says so", async (t) => {
  const page = await pair(t);
  const outcome = await page.evaluate(async () => {
    let heard = 0;
    window.alice.client.on("chat", () => heard++);
    for (let count = 0; count < 500; count++) window.bob.client.send("chat", { text: "the last words" });
    return [await window.bob.client.close(), await until(() => heard === 500)];
  });
  assert.deepEqual(outcome, [true, true]);
});
