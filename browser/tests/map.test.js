// The monitor's map, with a mouse and with fingers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SCREENS, becomes, overflowing, press, says, touch } from "./chromium.js";
import { chosenClient, crowd, marks, nextScene, stage } from "./monitor.js";

const LONG_NAME = `${"x".repeat(22)}👩‍🚀 the astronaut, who has a very long name`;
// The last two set the map's bounds, so that the others stay in sight when it is zoomed.
const FOUR = [["Alexandra the Great", 45, 55], ["Bo", 55, 45], ["Cy", 0, 0], ["Di", 100, 100]]
  .map(([player, x, y]) => ({ player, at: [x, y, 0] }));

// How far apart the first two dots are, as a multiple of `before`.
async function spread(page, before = 1) {
  const [a, b] = (await marks(page)).dots;
  return +(Math.hypot(a.x - b.x, a.y - b.y) / before).toFixed(1);
}

for (const screen of ["desktop", "portrait"]) {
  test(`${screen}: a press on a name or a dot chooses its client, and one on nothing clears that`, async (t) => {
    const page = await stage(t, FOUR, screen);
    const { box, dots, names } = await marks(page);
    await press(page, { x: names[0].right - 3, y: names[0].y });
    await says(page, "#caption", "Alexandra the Great has 0 in view");
    await press(page, (await marks(page)).dots[1]);
    await says(page, "#caption", "Bo has 0 in view");
    await press(page, { x: box.x + 20, y: dots[0].y });
    await becomes(() => chosenClient(page), null);
  });
}

test("a name beats a dot that is merely near, and a dot beats a name that covers it", async (t) => {
  const players = [["Alexandra the Great", 40, 50], ["Bo", 50, 48], ["Cy", 0, 0], ["Di", 100, 100], ["Ed", 60, 50]];
  const page = await stage(t, players.map(([player, x, y]) => ({ player, at: [x, y, 0] })));
  const { dots, names } = await marks(page);
  await press(page, { x: dots[1].x - 4, y: names[0].y });
  assert.equal(await chosenClient(page), "1");
  await press(page, dots[4]);
  assert.equal(await chosenClient(page), "5");
});

test("a long name is cut between letters, stays on the map, and is whole in its tooltips", async (t) => {
  const room = "a room whose name is long too".repeat(2);
  const page = await stage(t, [{ player: LONG_NAME, at: [100, 0, 0] }, { player: "Bo", at: [0, 10, 0] }], "desktop", room);
  const { box, names: [name] } = await marks(page);
  assert.equal(name.text, `${"x".repeat(22)}👩‍🚀…`);
  assert.ok(name.right <= box.x + box.width);
  await page.mouse.move(name.left + 5, name.y);
  await becomes(() => page.getAttribute("#map", "title"), LONG_NAME);
  await page.mouse.move(name.left, name.y + 100);
  await becomes(() => page.getAttribute("#map", "title"), "");
  assert.equal(await page.getAttribute("tr[data-id='1'] .player", "title"), LONG_NAME);
  assert.equal(await page.getAttribute("#room", "title"), room);
});

test("a silent client's dot is greyed", async (t) => {
  const page = await stage(t, crowd(3, (id) => ({ silence: id === 2 ? 5 : 0 })));
  const [first, silent, third] = (await marks(page)).dots.map(({ colour }) => colour);
  assert.equal(first, third);
  assert.notEqual(silent, first);
});

test("a mouse drags and its wheel zooms, without choosing anyone", async (t) => {
  const page = await stage(t, FOUR);
  const [{ dots: [dot] }, before] = [await marks(page), await spread(page)];
  await page.mouse.move(dot.x, dot.y);
  await page.mouse.down();
  await page.mouse.move(dot.x + 40, dot.y, { steps: 4 });
  await page.mouse.up();
  await becomes(async () => Math.round((await marks(page)).dots[0].x - dot.x), 40);
  await page.mouse.wheel(0, -500 * Math.LN2);
  await becomes(() => spread(page, before), 2);
  assert.equal(await chosenClient(page), null);
});

test("two fingers zoom about their middle, one pans, and an unsteady tap still chooses", async (t) => {
  const page = await stage(t, FOUR, "portrait");
  const [{ dots: [dot] }, before] = [await marks(page), await spread(page)];
  const fingers = (apart) => [{ x: dot.x - apart, y: dot.y }, { x: dot.x + apart, y: dot.y }];
  const shift = async () => Math.abs(Math.round(((await marks(page)).dots[0].x - dot.x) / 10)) * 10;
  await touch(page, ...[30, 50, 70, 90].map(fingers));
  await becomes(() => spread(page, before), 3);
  assert.equal(await shift(), 0);
  await touch(page, ...[90, 75, 60].map(fingers));
  await becomes(() => spread(page, before), 2);

  await touch(page, ...[0, 20, 40].map((right) => [{ x: dot.x + right, y: dot.y }]));
  await becomes(shift, 40);
  assert.equal(await chosenClient(page), null);
  await touch(page, ...[40, 46].map((right) => [{ x: dot.x + right, y: dot.y }]));
  await becomes(() => chosenClient(page), "1");
});

test("buttons zoom in and out, and Fit undoes them", async (t) => {
  const page = await stage(t, FOUR, "landscape");
  const before = await spread(page);
  for (const [button, factor] of [["#closer", 2], ["#closer", 4], ["#further", 2], ["#fit", 1]]) {
    await press(page, button);
    await becomes(() => spread(page, before), factor);
  }
});

for (const [screen, { viewport }] of Object.entries(SCREENS)) {
  test(`${screen}: the map and the table have room, and a chosen name can be read whole`, async (t) => {
    const players = crowd(40, (id) => ({ down: 64_000, up: 12_500, rtt: 0.25, loss: 0.125, ...(id === 1 && { player: LONG_NAME }) }));
    const page = await stage(t, players, screen, "a room whose name is long too".repeat(2));
    await nextScene(page);
    const [map, table] = [await page.locator("#map").boundingBox(), await page.locator("#scroller").boundingBox()];
    assert.ok(map.height >= 180 && map.width >= 280, JSON.stringify(map));
    assert.ok(table.height >= 4 * 28 && table.y + table.height <= viewport.height + 0.5, JSON.stringify(table));
    assert.deepEqual(await overflowing(page, "body, header, dl div, #state, .bar, button:not(th *)"), []);
    if (!screen.startsWith("small")) assert.deepEqual(await overflowing(page, "#scroller, th, td:not(.player)"), []);

    await press(page, "tr[data-id='1'] .id");
    await says(page, "#caption", `${LONG_NAME} has 0 in view`);
    assert.deepEqual(await overflowing(page, "#caption"), []);
  });
}
