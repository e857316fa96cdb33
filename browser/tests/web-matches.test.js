// Finding a match, asking the server, and coming back by a ticket.
/* global panzer, settle, until, thrown */

import assert from "node:assert/strict";
import { test } from "node:test";
import { pageWith, serveGame } from "./web.js";

const HEADER = `
typedef struct { float x, y; /* @position */ } walker; // @entity
typedef struct { uint16_t left; } receipt;
typedef struct { uint16_t price; } buy; // @event @reply receipt
typedef struct { uint8_t n; } ponder; // @event @reply receipt`;
const RULES = `
  server:open_room("den", { password = "sesame", max_clients = 3, info = { host = "<b>Zoë" } })
  server:on("room_open", function(room) server:set_room(room, { max_clients = 2 }) end)
  server:on("ponder", function() end)
  server:on("buy", function(buy, _, event)
    if buy.price > 10 then server:refuse(event, "too dear") else server:reply(event, { left = 10 - buy.price }) end
  end)`;

async function start(t) {
  const [{ invite }, page] = await Promise.all([serveGame(t, HEADER, RULES, ["--list-rooms"]), pageWith(t, HEADER)]);
  return { invite, page };
}

test("quick joins fill rooms, which are listed, and a password opens one", async (t) => {
  const { invite, page } = await start(t);
  const outcome = await page.evaluate(async (invite) => {
    const players = await Promise.all([0, 1, 2].map(() => settle(invite, { quickJoin: { mode: "duel", size: 2 }, link: "broadband" })));
    const { client, heard } = await settle(invite, { room: "den", roomPassword: "sesame" });
    const rooms = await until(() => client.rooms().length === 3 && client.rooms());
    client.quickJoin({ size: 2 });
    await until(() => client.room() === "quick 2");
    client.changeRoom("den", "barley");
    const [, , , cause] = await until(() => heard.find(([name]) => name === "roomRefused"));
    client.changeRoom("den", "sesame");
    await until(() => client.room() === "den");
    return { rooms, cause, joined: players.map((it) => it.client.room()).sort(), mistake: thrown(() => client.quickJoin("duel")) };
  }, invite);
  assert.deepEqual(outcome.joined, ["quick 1", "quick 1", "quick 2"]);
  assert.deepEqual(outcome.rooms.slice(0, 2), [
    { name: "den", clients: 1, maxClients: 3, locked: false, hasPassword: true, info: { host: "<b>Zoë" } },
    { name: "quick 1", clients: 2, maxClients: 2, locked: false, hasPassword: false, info: { mode: "duel", size: "2" } },
  ]);
  assert.equal(outcome.cause, "denied");
  assert.match(outcome.mistake, /object of texts/);
});

test("a request's promise has the reply, the refusal, or the leaving", async (t) => {
  const { invite, page } = await start(t);
  const outcome = await page.evaluate(async (invite) => {
    const { client } = await settle(invite);
    const ask = (kind, values) => client.request(kind, values).then(panzer.copy, ({ message, cause }) => [message, cause]);
    const [open, answers] = [ask("ponder"), await Promise.all([ask("buy", { price: 3 }), ask("buy", { price: 30 })])];
    client.close();
    return [...answers, await open, await ask("buy")];
  }, invite);
  assert.deepEqual(outcome, [{ left: 7 }, ["too dear", "denied"], ["left the server", "left"], ["left the server", "left"]]);
});

test("a ticket gives a new client the place and the entities of one that has gone silent", async (t) => {
  const { invite, page } = await start(t);
  const outcome = await page.evaluate(async (invite) => {
    const [first, witness] = await Promise.all([settle(invite), settle(invite)]);
    const id = panzer.id(first.client.spawn("walker", { x: 5 }));
    await until(() => witness.client.get(id));
    const firstId = first.client.id();
    first.client.setLink("0,0,100");
    const second = window.start(invite, { ticket: first.client.ticket() }).client;
    const owned = await new Promise((resolve) => second.on("rejoin", () => resolve([...second.owned("walker")])));
    owned[0][1].x += 1;
    await until(() => witness.client.newest(id).x === 6);
    await until(() => first.client.status() === "disconnected");
    return [second.id() === firstId, owned.length, first.heard.at(-1).at(-1)];
  }, invite);
  assert.deepEqual(outcome, [true, 1, "replaced"]);
});
