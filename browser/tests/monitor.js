// Opens the monitor's page, on a real server's scenes or on staged ones.

import { becomes, drawn, newPage, says } from "./chromium.js";
import { serve } from "./panzer.js";

export async function watch(t, url, screen) {
  const page = await newPage(t, screen);
  await page.goto(url);
  await says(page, "#state", "live");
  return page;
}

// Waits until a scene that is asked for after this call has been shown.
export async function nextScene(page) {
  await page.waitForRequest(/internal\/scene/);
  await page.waitForRequest(/internal\/scene/);
}

export const crowd = (count, details = () => ({})) => Array.from({ length: count }, (_, index) => ({
  player: `player ${index + 1}`,
  at: [index % 10, Math.floor(index / 10), 0],
  ...details(index + 1),
}));

// A room whose clients each have one entity, and hold still. Their ids count from 1.
export function stagedScene(players, chosen, room = "lobby") {
  const link = { rtt: 0.04, loss: 0, down: 2100, up: 900, pressure: 0, silence: 0 };
  const clients = players.map((player, index) => {
    const figures = Object.entries(link).map(([key, usual]) => [key, player[key] ?? usual]);
    return { id: index + 1, player: player.player, ...Object.fromEntries(figures) };
  });
  const time = performance.now() / 1000;
  const traffic = { bytes_in: time * 900e3, bytes_out: time * 21e6, ticks: time * 200, tick_time: time / 2, longest_tick: 0.0123 };
  return {
    totals: { time, clients: clients.length, entities: clients.length, ...traffic },
    rooms: [[room, clients.length]],
    room,
    kinds: ["tank"],
    entities: players.map(({ at }, index) => ({ id: index + 1, kind: 0, owner: index + 1, at })),
    is_truncated: false,
    clients,
    view: players[chosen - 1] ? { client: chosen, centre: players[chosen - 1].at, radius: null, entities: [chosen], others: 0 } : null,
  };
}

// The real server's page, shown `players` as they are at each request.
export async function stage(t, players, screen, room) {
  const [server, page] = await Promise.all([serve(t), newPage(t, screen)]);
  await page.route(/internal\/scene/, (route) => {
    const chosen = Number(new URL(route.request().url()).searchParams.get("client"));
    return route.fulfill({ json: stagedScene(players, chosen, room) });
  });
  await page.goto(server.url);
  await says(page, "#count", new RegExp(`of ${players.length} `));
  return page;
}

export const chosenClient = (page) => page.evaluate(() => new URLSearchParams(location.hash.slice(1)).get("client"));

// The id in the first row under the headings.
export const topRow = (page) => page.evaluate(() => {
  const { left, bottom } = document.querySelector("th").getBoundingClientRect();
  return Number(document.elementFromPoint(left + 4, bottom + 14).closest("tr")?.dataset.id);
});

// The map's dots and names, placed on the page.
export async function marks(page) {
  await becomes(async () => (await drawn(page, "#map")).circles.length > 0, true);
  const [box, { circles, texts }] = [await page.locator("#map").boundingBox(), await drawn(page, "#map")];
  const names = texts.filter(({ text }) => Number.isNaN(Number(text)));
  return {
    box,
    dots: circles.map(({ x, y, colour }) => ({ x: box.x + x, y: box.y + y, colour })),
    names: names.map(({ text, left, width, y }) => ({ text, left: box.x + left, right: box.x + left + width, y: box.y + y - 4 })),
  };
}
