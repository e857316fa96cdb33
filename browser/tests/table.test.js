// The monitor's table of clients.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, press, says, text } from "./chromium.js";
import { chosenClient, crowd, nextScene, stage, topRow } from "./monitor.js";

const slowerById = (count) => crowd(count, (id) => ({ rtt: id / 1000 }));

async function scrollToRow(page, id) {
  await page.$eval("#scroller", (scroller, row) => (scroller.scrollTop = (row - 1) * 28), id);
  await becomes(() => topRow(page), id);
}

for (const screen of ["desktop", "portrait"]) {
  test(`${screen}: sorting or searching a scrolled table shows the top of the result`, async (t) => {
    const page = await stage(t, slowerById(300), screen);
    await scrollToRow(page, 100);
    assert.ok((await page.locator("tr[data-id]").count()) < 40, "only a screenful of rows exists");
    await press(page, "th.rtt button");
    await becomes(() => topRow(page), 300);
    await press(page, "th.rtt button");
    await scrollToRow(page, 100);
    await page.fill("#filter", "player 2");
    await becomes(() => topRow(page), 2);
  });
}

test("the order goes on following the figures after a tap on a row", async (t) => {
  const players = slowerById(5);
  const page = await stage(t, players, "portrait");
  await press(page, "th.rtt button");
  await press(page, "tr[data-id='4'] .player");
  await says(page, "tr.chosen .player", "player 4");
  players[0].rtt = 0.9;
  await becomes(() => topRow(page), 1);
  const lit = (rows) => rows.filter((row) => getComputedStyle(row).backgroundColor !== "rgba(0, 0, 0, 0)").map((row) => row.dataset.id);
  assert.deepEqual(await page.$$eval("tr[data-id]", lit), ["4"]);
});

test("rows hold still under a mouse, and move again when it leaves", async (t) => {
  const players = slowerById(5);
  const page = await stage(t, players);
  await press(page, "th.rtt button");
  await page.hover("tr[data-id='4']");
  players[0].rtt = 0.9;
  await says(page, "tr[data-id='1'] .rtt", "900 ms");
  assert.equal(await topRow(page), 5);
  await page.hover("h1");
  await becomes(() => topRow(page), 1);
});

test("a silent client sorts as the worst link", async (t) => {
  const players = crowd(4, (id) => (id === 2 ? { rtt: 0, silence: 4.2 } : { rtt: id / 10, loss: id / 10, silence: 0.3 }));
  const page = await stage(t, players);
  for (const column of ["rtt", "loss"]) {
    await press(page, `th.${column} button`);
    assert.equal(await text(page, "td.id"), "2 4 3 1");
  }
  assert.equal(await text(page, "tr[data-id='2']"), "2 player 2 silent 4 s 2.1 kB/s 900 B/s 0%");
  const lefts = await page.$$eval(".down", (cells) => cells.map((cell) => cell.getBoundingClientRect().left));
  assert.equal(new Set(lefts).size, 1, "the later columns stay in line");
});

test("a row is chosen and cleared from the keyboard", async (t) => {
  const page = await stage(t, crowd(3));
  await page.press("tr[data-id='2']", "Enter");
  await says(page, "#caption", "player 2 has 0 in view");
  await page.keyboard.press("Enter");
  await nextScene(page);
  assert.equal(await chosenClient(page), null);
});
