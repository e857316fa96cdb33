// One Chromium for each file of tests, and ways to read and touch its pages.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

// Nothing waits this long unless the test is failing.
const TIMEOUT_MS = 45_000;

const phone = (width, height) => ({ viewport: { width, height }, isMobile: true, hasTouch: true });
export const SCREENS = {
  desktop: { viewport: { width: 1280, height: 720 } },
  portrait: phone(390, 664),
  landscape: phone(844, 340),
  "small portrait": phone(320, 568),
  "small landscape": phone(568, 320),
};

let browser;
before(async () => {
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? paths.find((path) => existsSync(path));
  assert.ok(executablePath, "put chromium on the PATH, or its path in CHROMIUM");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run", "--disable-gpu"];
  // A name for a page on loopback that is not secure.
  args.push("--host-resolver-rules=MAP insecure.test 127.0.0.1");
  browser = await chromium.launch({ executablePath, args, ignoreDefaultArgs: ["--disable-back-forward-cache"] });
});
after(() => browser?.close());

// Notes on each canvas the texts and circles of its last drawing, which starts with `scale`.
function recordCanvases() {
  const watch = (name, note) => {
    const original = CanvasRenderingContext2D.prototype[name];
    CanvasRenderingContext2D.prototype[name] = function (...values) {
      note(this, ...values);
      return original.apply(this, values);
    };
  };
  watch("scale", (pen) => (pen.canvas.drawn = { texts: [], circles: [] }));
  watch("arc", (pen, x, y, radius) => pen.canvas.drawn?.circles.push({ x, y, radius, colour: pen.fillStyle }));
  watch("fillText", (pen, text, x, y) => {
    const { width } = pen.measureText(text);
    const left = x - width * ({ center: 0.5, right: 1 }[pen.textAlign] ?? 0);
    pen.canvas.drawn?.texts.push({ text: String(text), left, width, y, colour: pen.fillStyle });
  });
}

// An exception, a dialog or a breach of the page's security policy fails the test.
export async function newPage(t, screen = "desktop") {
  const context = await browser.newContext(SCREENS[screen]);
  const [page, faults] = [await context.newPage(), []];
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  page.on("console", (message) => message.type() === "error" && !/^(Failed to (load|establish)|WebSocket connection to)/.test(message.text()) && faults.push(message.text()));
  await page.addInitScript(recordCanvases);
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

// Waits for `read` to give a value, or text that matches a pattern.
export async function becomes(read, expected) {
  const isPattern = expected instanceof RegExp;
  const deadline = Date.now() + TIMEOUT_MS;
  let actual = await read();
  while (!(isPattern ? expected.test(actual) : isDeepStrictEqual(actual, expected)) && Date.now() < deadline) {
    await sleep(30);
    actual = await read();
  }
  (isPattern ? assert.match : assert.deepEqual)(actual, expected);
}

// What can be read of the elements that match, in one line.
export function text(page, selector) {
  const read = (all) => all.filter((element) => element.checkVisibility()).map((element) => element.innerText).join(" ");
  return page.$$eval(selector, read).then((words) => words.replace(/\s+/g, " ").trim());
}

export const says = (page, selector, expected) => becomes(() => text(page, selector), expected);

export const drawn = (page, selector) => page.$eval(selector, (canvas) => canvas.drawn ?? { texts: [], circles: [] });

// The elements that match and are not wholly within the screen's width, or cut their content.
export function overflowing(page, selector) {
  return page.$$eval(selector, (all, width) => all.filter((element) => {
    const { left, right } = element.getBoundingClientRect();
    return element.checkVisibility({ opacityProperty: true }) && (left < 0 || right > width + 0.5 || element.scrollWidth > element.clientWidth + 1);
  }).map((element) => element.outerHTML.slice(0, 80)), page.viewportSize().width);
}

// Each step is where every finger is. They lift after the last.
export async function touch(page, ...steps) {
  const session = await page.context().newCDPSession(page);
  for (const [index, fingers] of steps.entries()) {
    const touchPoints = fingers.map(({ x, y }, id) => ({ x, y, id }));
    await session.send("Input.dispatchTouchEvent", { type: index === 0 ? "touchStart" : "touchMove", touchPoints });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await session.detach();
}

// A tap on a touch screen, and a click on any other.
export async function press(page, target) {
  const hasTouch = await page.evaluate(() => navigator.maxTouchPoints > 0);
  if (typeof target === "string") return hasTouch ? page.tap(target) : page.click(target);
  return hasTouch ? page.touchscreen.tap(target.x, target.y) : page.mouse.click(target.x, target.y);
}
