// A struct as a tree of its fields, worked out from the paths of its leaves.

import { Leaf } from "./leaf.js";

/** @typedef {Leaf | Branch} Node */
/** @typedef {{leaves: import("./leaf.js").LeafFacts[], lists: {length: string, arrays: string[]}[]}} Facts */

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
  /** @param {string} name @param {Facts} facts @param {Uint8Array} defaults */
  constructor(name, { leaves, lists }, defaults) {
    this.name = name;
    this.defaults = defaults;
    this.root = new Branch(name, false);
    /** @type {Map<string, Node>} */
    const nodes = new Map();
    const all = leaves.map((facts) => new Leaf(facts, new DataView(defaults.buffer)));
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
    for (const { length, arrays } of lists) {
      const counter = /** @type {Leaf} */ (nodes.get(length));
      const parentOf = (/** @type {string} */ path) => keysOf(path).slice(0, -1).join();
      counter.isCounter = true;
      counter.counts = arrays.filter((path) => parentOf(path) === parentOf(length)).flatMap((path) => keysOf(path).slice(-1));
      for (const path of arrays) /** @type {Branch} */ (nodes.get(path)).counter = counter;
    }
    this.drivers = all.filter((leaf) => leaf.facts.drives);
  }
}
