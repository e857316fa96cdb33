// Hit tests for shots.

import { ask, finite } from "./core.js";

/** @import { Point, Sweep } from "./panzer.js" */

/** @type {(given: Point, what: string, count?: number) => number[]} */
function numbers(given, what, count = 3) {
  if (!(given?.length >= 2)) throw new TypeError(`${what} must be a list of numbers, such as [x, y]`);
  return Array.from({ length: count }, (_, index) => finite(given[index] ?? 0, what));
}

/** @type {(from: Point, to: Point, radius?: number) => Sweep} */
export function sweep(from, to, radius = 0) {
  const path = { from: numbers(from, "the start"), to: numbers(to, "the end"), radius: finite(radius, "the radius") };
  return {
    hitsSphere: (centre, radius) => ask({ hitsSphere: [path, numbers(centre, "the centre"), finite(radius, "the radius")] }).value,
    hitsBox(centre, halfSize, rotation = 0) {
      const turn = typeof rotation === "number" ? [0, 0, Math.sin(rotation / 2), Math.cos(rotation / 2)] : rotation;
      return ask({ hitsBox: [path, numbers(centre, "the centre"), numbers(halfSize, "the half size"), numbers(turn, "the rotation", 4)] }).value;
    },
  };
}
