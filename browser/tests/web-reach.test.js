// How a page reaches a server, stays there and leaves, and what it is told when it cannot.
/* global panzer, settle, sleep, until */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as wait } from "node:timers/promises";
import { becomes } from "./chromium.js";
import { relay, udpLink } from "./panzer.js";
import { pageWith, serveGame, site } from "./web.js";

const HEADER = "typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } dot; // @entity";
const host = (t, flags) => serveGame(t, HEADER, 'server:spawn("lobby", "dot", { vx = 1 })', flags);

const outcome = (page, invite) => page.evaluate(async (invite) => {
  const { client, heard } = await settle(invite);
  return client.status() === "joined" ? "joined" : heard.at(-1).slice(1).reverse().join(": ");
}, invite);

const metric = async (server, name) => Number(new RegExp(`^${name} (\\d+)`, "m").exec(await (await fetch(`${server.url}metrics`)).text())?.[1]);

test("several pages at one address reach two hosts by their codes, and come back when the relay restarts", async (t) => {
  const first = await relay(t);
  const hosts = await Promise.all([0, 1].map(() => host(t, ["--relay", first.address])));
  const page = await pageWith(t, HEADER);
  await page.evaluate(async (codes) => {
    window.players = await Promise.all([0, 1, 0].map((index) => settle(codes[index], { timeout: 60 })));
  }, hosts.map(({ code }) => code));
  assert.deepEqual(await Promise.all(hosts.map((it) => metric(it, "panzer_clients"))), [2, 1]);
  assert.match(await outcome(page, `0000000000@${first.address}`), /^unreachable: the relay has no host with this code/);

  await first.stop();
  await relay(t, first.address);
  await page.evaluate(() => until(() => window.players.every(({ heard }) => heard.some(([name]) => name === "reconnect"))));
  assert.deepEqual(await Promise.all(hosts.map((it) => metric(it, "panzer_clients"))), [2, 1]);
});

test("only pages of the allowed origins get in, and the others are told so", async (t) => {
  const [ours, theirs] = await Promise.all([site(t), site(t)]);
  const { invite } = await host(t, ["--allowed-origins", `https://game.example, ${ours}/`]);
  assert.equal(await outcome(await pageWith(t, HEADER, ours), invite), "joined");
  assert.equal(await outcome(await pageWith(t, HEADER, theirs), invite), `denied: the server takes no players from ${theirs}: add that to its allowed origins`);
});

test("an old invite, an insecure page and a browser with no WebTransport each say what to do", async (t) => {
  const [server, other, origin] = await Promise.all([host(t), host(t), site(t)]);
  const page = await pageWith(t, HEADER, origin);
  assert.match(await outcome(page, other.invite.replace(other.address, server.address)), /check that it is running. If it has a new key/);
  await page.evaluate(() => delete window.WebTransport);
  assert.match(await outcome(page, server.invite), /no WebTransport: update it/);
  const insecure = await pageWith(t, HEADER, origin.replace("127.0.0.1", "insecure.test"));
  assert.match(await outcome(insecure, server.invite), /open this one by https, or on localhost/);
});

test("an invite works in any week, as long as the page's date is within days of the server's", async (t) => {
  const [{ invite }, page] = await Promise.all([host(t), pageWith(t, HEADER)]);
  const withDaysAdded = async (days) => {
    await page.evaluate((days) => (Date.now = () => new Date().getTime() + days * 86_400_000), days);
    return outcome(page, invite);
  };
  assert.deepEqual([await withDaysAdded(-7), await withDaysAdded(7)], ["joined", "joined"]);
  assert.match(await withDaysAdded(21), /has the right date/);
});

test("a tab with no frames and no timers keeps its place, stands still, and carries on", async (t) => {
  const [{ invite }, page] = await Promise.all([host(t, ["--timeout", "2"]), pageWith(t, HEADER)]);
  const [drift, gap, speed, events] = await page.evaluate(async (invite) => {
    window.setInterval = () => 0;
    const [hidden, watcher] = await Promise.all([settle(invite), settle(invite)]);
    const me = hidden.client.spawn("dot", { vx: 10 });
    const seen = await until(() => watcher.client.get(panzer.id(me)));
    hidden.isAway = true;
    await until(() => seen.vx === 0);
    await sleep(1);
    const stoodAt = seen.x;
    await sleep(3);
    const drift = seen.x - stoodAt;
    hidden.isAway = false;
    await until(() => seen.vx > 0);
    return [drift, hidden.client.get(1).x - watcher.client.get(1).x, me.vx, hidden.heard.map(([name]) => name)];
  }, invite);
  assert.ok(Math.abs(drift) < 0.01 && Math.abs(gap) < 0.25, `${drift} ${gap}`);
  assert.deepEqual([speed, events], [10, ["join", "enter"]]);
});

test("a denied permission for the local network is named", async (t) => {
  const [server, page] = await Promise.all([host(t), pageWith(t, HEADER)]);
  await page.evaluate(() => (navigator.permissions.query = async () => ({ state: "denied" })));
  assert.match(await outcome(page, (await udpLink(t, server, true)).invite), /allow this site to reach that/);
});

for (const protocol of ["WebTransport", "WebSocket"]) {
  test(`over ${protocol}, a page that was frozen, or was left and gone back to, is the same player`, async (t) => {
    const [server, page, elsewhere] = await Promise.all([host(t, ["--websocket", "127.0.0.1:0"]), pageWith(t, HEADER), site(t)]);
    const session = await page.context().newCDPSession(page);
    await page.evaluate(async ([invite, protocol]) => {
      delete window[protocol === "WebSocket" ? "WebTransport" : "WebSocket"];
      window.player = await settle(invite, { timeout: 60 });
    }, [server.invite, protocol]);
    // Playwright loses sight of a page that comes back from the cache.
    const evaluate = async (expression) => (await session.send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
    const pauses = [
      [() => session.send("Page.setWebLifecycleState", { state: "frozen" }), () => session.send("Page.setWebLifecycleState", { state: "active" })],
      [() => evaluate(`location = "${elsewhere}/"`), () => evaluate("history.back()")],
    ];
    for (const [index, [leave, comeBack]] of pauses.entries()) {
      await leave();
      await wait(3000);
      await comeBack();
      await becomes(() => evaluate("window.player?.client.spawn('dot') && [player.client.status(), player.client.id()]"), ["joined", 1]);
      await becomes(async () => (await metric(server, "panzer_entities")) > index + 1, true);
    }
    assert.equal(await metric(server, "panzer_joins_total"), 1);
  });
}

test("closing the tab, or loading the page anew, leaves at once", async (t) => {
  const server = await host(t);
  for (const leave of [(page) => page.close(), (page) => page.reload()]) {
    const page = await pageWith(t, HEADER);
    assert.equal(await outcome(page, server.invite), "joined");
    await leave(page);
    await becomes(() => metric(server, "panzer_clients"), 0);
  }
});
