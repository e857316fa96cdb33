// Hit tests for shots.

import { call } from "./core.js";

/** @import { Point, Sweep } from "./panzer.js" */

/** @type {(given: Point, what: string, count?: number) => number[]} */
function numbers(given, what, count = 3) {
  if (!(given?.length >= 2)) throw new TypeError(`${what} must be a list of numbers, such as [x, y]`);
  return Array.from({ length: count }, (_, index) => given[index] ?? 0);
}

/** @type {(from: Point, to: Point, radius?: number) => Sweep} */
export function sweep(from, to, radius = 0) {
  const path = [...numbers(from, "the start"), ...numbers(to, "the end"), radius];
  return {
    hitsSphere: (centre, radius) => call("hitsSphere", ...path, ...numbers(centre, "the centre"), radius)[0],
    hitsBox(centre, halfSize, rotation = 0) {
      const turn = typeof rotation === "number" ? [0, 0, Math.sin(rotation / 2), Math.cos(rotation / 2)] : rotation;
      return call("hitsBox", ...path, ...numbers(centre, "the centre"), ...numbers(halfSize, "the half size"), ...numbers(turn, "the rotation", 4))[0];
    },
  };
}
