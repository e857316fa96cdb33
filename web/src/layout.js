// A struct as a tree of its fields, worked out from the paths of its leaves.

import { Leaf, factsOf } from "./leaf.js";

/** @typedef {Leaf | Branch} Node */

/** A struct, or an array. An array's keys are "0", "1" and so on. */
export class Branch {
  /** @type {Map<string, Node>} */
  children = new Map();
  /** The field that says how many of its elements count, if it is a list. @type {Leaf | undefined} */
  counter;

  /** @param {string} path @param {boolean} isArray */
  constructor(path, isArray) {
    this.path = path;
    this.isArray = isArray;
  }
}

/** @type {(path: string) => string[]} */
export const keysOf = (path) => path.match(/[^.[\]]+/g) ?? [];

export class Layout {
  /** @param {string} name @param {string[][]} lines Its description, as words. @param {Uint8Array} defaults */
  constructor(name, lines, defaults) {
    this.name = name;
    this.defaults = defaults;
    this.root = new Branch(name, false);
    /** @type {Map<string, Node>} */
    const nodes = new Map();
    const all = lines.filter(([type]) => type === "leaf").map((words) => new Leaf(factsOf(words), new DataView(defaults.buffer)));
    for (const leaf of all) {
      let branch = this.root;
      for (const { 1: key, 2: next, index } of leaf.path.matchAll(/([^.[\]]+)\]?(?=(\.|\[|$))/g)) {
        const path = leaf.path.slice(0, index + key.length + Number(branch.isArray));
        const child = nodes.get(path) ?? (next ? new Branch(path, next === "[") : leaf);
        nodes.set(path, child);
        branch.children.set(key, child);
        if (child instanceof Branch) branch = child;
      }
    }
    for (const [, length, array] of lines.filter(([type]) => type === "list")) {
      const counter = /** @type {Leaf} */ (nodes.get(length));
      const parentOf = (/** @type {string} */ path) => keysOf(path).slice(0, -1).join();
      counter.isCounter = true;
      if (parentOf(array) === parentOf(length)) counter.counts.push(...keysOf(array).slice(-1));
      /** @type {Branch} */ (nodes.get(array)).counter = counter;
    }
    /** The leaves that keep an entity moving. */
    this.movers = all.filter((leaf) => leaf.facts.moves !== "-");
    /** The paths of the inputs of which every write counts. */
    this.presses = new Set(all.filter((leaf) => leaf.facts.isPress).map((leaf) => leaf.path));
  }
}
