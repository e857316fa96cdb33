// The entities that one function steps together.

import { idOf, nameAfter } from "./entity-cache.js";
import { load, make, store } from "./values.js";

/** @import * as api from "./panzer.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Schema } from "./schema.js" */
/** @typedef {{layout: Layout, values: import("./values.js").Part}} Body */

/** @implements {api.World} */
export class World {
  /** In order of id. An entity keeps its object from tick to tick. @type {Map<number, Body>} */
  #bodies = new Map();
  #schema;
  #kinds;

  /** @param {Schema} schema @param {string[]} kinds */
  constructor(schema, kinds) {
    this.#schema = schema;
    this.#kinds = kinds;
  }

  /** @param {string} [kind] @returns {IterableIterator<[number, any]>} */
  entities(kind) {
    if (kind !== undefined && !this.#kinds.includes(kind)) {
      throw new Error(`\`${kind}\` is not among the kinds that this function steps: read it from the client`);
    }
    const chosen = [...this.#bodies].filter(([, { layout }]) => kind === undefined || layout.name === kind);
    return chosen.map(([id, { values }]) => /** @type {[number, any]} */ ([id, values])).values();
  }

  /** @param {unknown} id @returns {any} */
  get(id) {
    return this.#bodies.get(idOf(id))?.values;
  }

  /**
   * Takes a tick's entities, runs `step`, and writes what it has made of them over their states.
   * @param {World} world @param {[id: number, kind: string][]} entities @param {Uint8Array} states @param {() => void} step
   */
  static step(world, entities, states, step) {
    const before = world.#bodies;
    /** @type {[Body, Uint8Array][]} */
    const parts = [];
    let offset = 0;
    world.#bodies = new Map();
    for (const [id, kind] of entities) {
      const layout = world.#schema.layout(kind);
      const known = before.get(id);
      const body = known?.layout === layout ? known : { layout, values: nameAfter(id, make(layout)) };
      const bytes = states.subarray(offset, (offset += layout.defaults.length));
      load(layout, body.values, bytes);
      world.#bodies.set(id, body);
      parts.push([body, bytes]);
    }
    step();
    for (const [{ layout, values }, bytes] of parts) bytes.set(store(layout, values, bytes));
  }
}
