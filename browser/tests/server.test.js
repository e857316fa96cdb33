// The monitor's page while a real server's rooms and players come, go and stall.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, newPage, press, says, text } from "./chromium.js";
import { chosenClient, crowd, nextScene, stagedScene, watch } from "./monitor.js";
import { run, serve } from "./panzer.js";

const rooms = (page) => page.$$eval("#room option", (options) => options.map((option) => option.textContent));
const shownRoom = (page) => page.$eval("#room", (select) => select.selectedOptions[0]?.textContent);

test("the first room stays when a bigger one opens, and after a reload, until another is chosen", async (t) => {
  const server = await serve(t);
  const page = await watch(t, server.url);
  await says(page, "#caption", "Nobody has joined yet");
  server.bots("small", 1);
  await becomes(() => shownRoom(page), "small (1)");
  server.bots("big", 3);
  await becomes(() => rooms(page), ["big (3)", "small (1)"]);
  assert.equal(await shownRoom(page), "small (1)");
  await page.reload();
  await becomes(() => shownRoom(page), "small (1)");

  await page.selectOption("#room", "big");
  await says(page, "#count", "3 of 3 in this room");
});

test("a closure is stated, and neither another room nor a namesake is shown unasked", async (t) => {
  const server = await serve(t);
  const page = await watch(t, `${server.url}#room=duel`, "portrait");
  server.bots("lobby", 3);
  await becomes(() => rooms(page), ["duel (not open)", "lobby (3)"]);
  assert.equal(await text(page, "#notice"), "Room “duel” is not open.");
  const first = server.bots("duel", 1);
  await says(page, "#count", "1 of 1 in this room");
  assert.equal(await text(page, "#notice"), "");

  await first.stop();
  await says(page, "#notice", "Room “duel” has closed.");
  assert.equal(await shownRoom(page), "duel (closed)");
  const second = server.bots("duel", 2);
  await becomes(() => rooms(page), ["duel (closed)", "duel (2)", "lobby (3)"]);
  assert.equal(await shownRoom(page), "duel (closed)");
  assert.equal(await text(page, "tr[data-id]"), "");
  assert.match(await text(page, "#notice"), /has closed. A new room has its name/);
  await press(page, "#notice button");
  await says(page, "#count", "2 of 2 in this room");
  assert.deepEqual([await shownRoom(page), await text(page, "#notice")], ["duel (2)", ""]);

  await second.stop();
  await says(page, "#notice", "Room “duel” has closed.");
  server.bots("duel", 1);
  await becomes(() => rooms(page), ["duel (closed)", "duel (1)", "lobby (3)"]);
  await page.selectOption("#room", { label: "duel (1)" });
  await says(page, "#count", "1 of 1 in this room");
});

test("a server's only room is shown again when it reopens, and is said to be new", async (t) => {
  const server = await serve(t);
  const [game, page] = [server.bots("lobby", 1), await watch(t, server.url)];
  await says(page, "#count", "1 of 1 in this room");
  await game.stop();
  await says(page, "#notice", "Room “lobby” has closed.");
  server.bots("lobby", 2);
  await says(page, "#count", "2 of 2 in this room");
  assert.match(await text(page, "#notice"), /This is a new room “lobby”/);
  await press(page, "#notice button");
  await says(page, "#notice", "");
});

test("a client's view counts only the others, and its leaving is stated", async (t) => {
  const server = await serve(t);
  const [first, page] = [server.bots("lobby", 1), await watch(t, server.url)];
  await says(page, "td.player", "bot 1");
  await press(page, "td.player");
  await says(page, "#caption", "bot 1 has 0 in view");
  server.bots("lobby", 2);
  await says(page, "#legend", "tank × 3");
  await says(page, "#caption", "bot 1 has 2 in view");
  await first.stop();
  await says(page, "#notice span", "bot 1 has left.");
});

test("a stalled or killed player's row says that it is silent, in place of its last figures", async (t) => {
  const server = await serve(t);
  const [player, page] = [server.bots("lobby", 1), await watch(t, server.url)];
  const [link, healthy] = ["td.rtt, td.loss", /^\d+ ms [\d.]+%$/];
  await says(page, link, healthy);
  player.signal("SIGSTOP");
  await says(page, link, /^silent \d+ s$/);
  player.signal("SIGCONT");
  await says(page, link, healthy);
  await player.stop("SIGKILL");
  await says(page, "td.poor", /^silent \d+ s$/);
});

test("a frozen server is not called live while a request waits for it", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  // The request is never given up, so that cannot be what tells the page.
  await page.addInitScript(() => (AbortSignal.timeout = () => new AbortController().signal));
  await page.goto(server.url);
  await says(page, "#state", "live");
  server.signal("SIGSTOP");
  await says(page, "#state", "no answer");
  server.signal("SIGCONT");
  await says(page, "#state", "live");
});

test("after a restart the room is kept, and the chosen id is not taken for a stranger's", async (t) => {
  const [server, page] = await Promise.all([serve(t), newPage(t)]);
  let time = 1000;
  await page.route(/internal\/scene/, (route) => {
    const scene = stagedScene(crowd(2), Number(new URL(route.request().url()).searchParams.get("client")));
    return route.fulfill({ json: { ...scene, totals: { ...scene.totals, time: time++ } } });
  });
  await page.goto(`${server.url}#client=2`);
  await says(page, "#caption", "player 2 has 0 in view");
  time = 0;
  await becomes(() => chosenClient(page), null);
  await nextScene(page);
  assert.deepEqual([await shownRoom(page), await text(page, "tr.chosen")], ["lobby (2)", ""]);
});

test("markup in the names of players and rooms stays text", async (t) => {
  const [name, room, secret] = ["<img src=x onerror=alert(1)>", "<script>&room=#", ["--token-secret", "s".repeat(32)]];
  const [server, token] = await Promise.all([serve(t, secret), run("token", "--player", name, ...secret)]);
  const [player, page] = [server.bots(room, 1, "--token", token.stdout.trim()), await watch(t, server.url)];
  await says(page, "td.player", name);
  await press(page, "td.player");
  await says(page, "#caption", `${name} has 0 in view`);
  assert.equal(await shownRoom(page), `${room} (1)`);
  await player.stop();
  await says(page, "#notice", `Room “${room}” has closed.`);
  assert.equal(await page.locator("main img, main script").count(), 0);
});

test("the scenes that other tests stage have the shape of the server's", async (t) => {
  const shape = (value) => {
    if (Array.isArray(value)) return [shape(value[0])];
    return value instanceof Object ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, shape(inner)])) : typeof value;
  };
  const server = await serve(t, ["--bots", "2"]);
  const real = async () => shape(await (await fetch(`${server.url}internal/scene?client=1`)).json());
  await becomes(real, shape(stagedScene(crowd(1), 1)));
});
