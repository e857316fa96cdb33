// The page that `panzer sim --report` writes.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { SCREENS, becomes, drawn, newPage, overflowing, press, says, text } from "./chromium.js";
import { run } from "./panzer.js";

const METHODS = ["panzer", "classic", "interpolated"];
const folder = await mkdtemp(join(tmpdir(), "panzer-report-"));
after(() => rm(folder, { recursive: true }));

async function simulate(name, ...flags) {
  const path = join(folder, `${name}.html`);
  const { stdout } = await run("sim", "--json", "--report", path, ...flags);
  return { url: pathToFileURL(path).href, scores: JSON.parse(stdout) };
}

// Each track is its first and last second. They go round circles, at `speed`.
async function simulateTrace(name, tracks, speed = 4) {
  const rows = tracks.flatMap(([start, end], id) => Array.from({ length: (end - start) * 10 + 1 }, (_, step) => {
    const [time, angle] = [start + step / 10, (step * speed) / 90];
    return [time, id, 9 * Math.sin(angle), 9 * Math.cos(angle) - 9].map((value, index) => value.toFixed(index === 1 ? 0 : 3)).join();
  }));
  const path = join(folder, `${name}.csv`);
  await writeFile(path, ["t,id,x,y", ...rows].join("\n"));
  return simulate(name, "--motion", path);
}

// Its errors are on both sides of a metre.
const far = await simulate("far", "--players", "8", "--duration", "25", "--link", "far");

async function read(t, { url }, screen) {
  const page = await newPage(t, screen);
  await page.goto(url);
  return page;
}

const column = (page, number) => page.locator(`#scores td:nth-child(${number})`).allInnerTexts();
const words = async (page, canvas) => (await drawn(page, canvas)).texts.map(({ text }) => text);
const slider = (page) => page.$eval("#time", ({ min, max, value }) => ({ min: +min, max: +max, value: +value }));

test("errors are the measured ones, all in centimetres, in the table and on the axes", async (t) => {
  const page = await read(t, far);
  const errors = Object.values(far.scores).flatMap((score) => [score.mean_error, score.p99_error]);
  assert.ok(errors.some((error) => error < 1) && errors.some((error) => error > 1));
  for (const [number, key] of [[2, "mean_error"], [3, "p99_error"]]) {
    const cells = (await column(page, number)).slice(0, 3).map((cell) => cell.replaceAll(",", ""));
    assert.deepEqual(cells, METHODS.map((method) => `${(far.scores[method][key] * 100).toFixed(2)} cm`));
  }
  for (const canvas of ["#errors", "#costs"]) {
    const units = (await words(page, canvas)).flatMap((label) => label.match(/(?<=\d )c?m$/) ?? []);
    assert.deepEqual([...new Set(units)], ["cm"]);
  }
});

test("players who stand still give figures with no exponent", async (t) => {
  const page = await read(t, await simulateTrace("still", [[0, 5], [0, 5]], 0));
  assert.match((await column(page, 3))[0], /^(<0\.01|0\.00) cm$/);
  const charts = await Promise.all(["#paths", "#errors", "#costs"].map((canvas) => words(page, canvas)));
  assert.doesNotMatch([await text(page, "table"), ...charts.flat()].join(" "), /\de[-+]\d|NaN|Infinity/);
});

test("each method is explained, and each chart has a key to the colours that it draws", async (t) => {
  const page = await read(t, far);
  assert.deepEqual(await page.locator("#methods dt").allInnerTexts(), METHODS);
  const meanings = await page.locator("#methods dd").allInnerTexts();
  [/prediction/, /blog posts/, /100 ms behind/].forEach((meaning, index) => assert.match(meanings[index], meaning));

  for (const id of ["#paths", "#errors", "#costs"]) {
    const key = await page.$eval(id, (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return [...canvas.parentElement.querySelectorAll(".key li")].map((item) => {
        const colour = getComputedStyle(item).color.match(/\d+/g);
        const isAt = (_, at) => at % 4 === 0 && colour.every((level, channel) => Math.abs(data[at + channel] - level) < 24);
        return [item.textContent, data.some(isAt)];
      });
    });
    assert.deepEqual(key, METHODS.map((method) => [method, true]), id);
  }
});

test("the replay says how much of the trial it holds, and can be paused and moved", async (t) => {
  const page = await read(t, far, "portrait");
  assert.match(await text(page, "#reel"), /6 players of 8, for up to 20 s .* all of them, for 25 s/);
  assert.equal(await page.locator("#player option").count(), 6);
  await press(page, "#play");
  await page.fill("#time", "12");
  await page.selectOption("#player", "3");
  await says(page, "#clock, #play", "Play 12.0 s");
  await page.$eval("#replay", (replay) => replay.scrollIntoView());
  const bottoms = await page.$$eval("#replay canvas, #time", (all) => all.map((it) => it.getBoundingClientRect().bottom));
  assert.ok(Math.max(...bottoms) <= page.viewportSize().height, "the slider and the replay should share a screen");
});

for (const [name, tracks] of Object.entries({
  "one track starts late": [[0, 34], [28, 34], [0, 34], [10, 16]],
  "all but the first start late": [[0, 30], [25, 30]],
})) {
  test(`${name}: every player's replay plays from when it appears`, async (t) => {
    const page = await read(t, await simulateTrace(name, tracks));
    const starts = [];
    for (let index = 0; index < tracks.length; index++) {
      await page.selectOption("#player", { index });
      const { min, max, value } = await slider(page);
      assert.ok(min <= value && value <= max && max - min > 3);
      await becomes(async () => (await slider(page)).value !== value, true);
      for (const [place, method] of METHODS.entries()) {
        await becomes(async () => (await words(page, `#replay :nth-child(${place + 1})`)).join(), new RegExp(`^${method},\\d+ cm off$`));
      }
      starts.push(Math.round(min));
    }
    // Times are from the end of a warm-up of 2 s.
    assert.deepEqual(starts.sort(), tracks.map(([start]) => Math.max(start - 2, 0)).sort());
  });
}

for (const screen of Object.keys(SCREENS)) {
  test(`${screen}: nothing runs off the screen, or off a chart`, async (t) => {
    const page = await read(t, far, screen);
    assert.deepEqual(await overflowing(page, "body, section, table, th, td, canvas, .controls > *"), []);
    for (const canvas of ["#errors", "#costs"]) {
      const [{ width }, { texts }] = [await page.locator(canvas).boundingBox(), await drawn(page, canvas)];
      assert.deepEqual(texts.filter((label) => label.left < 0 || label.left + label.width > width), []);
    }
  });
}

test("a file's long name is text, and wraps", async (t) => {
  const name = `<img src=x onerror=alert(1)>${"_".repeat(80)}`;
  const page = await read(t, await simulateTrace(name, [[0, 4], [0, 4]]), "portrait");
  assert.ok((await text(page, "#trial")).includes(name));
  assert.deepEqual(await overflowing(page, "body, #trial"), []);
});
