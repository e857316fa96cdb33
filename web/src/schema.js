// A game's structs, and values to and from their exact C bytes.

import { ask, load as loadCore } from "./core.js";
import { Layout } from "./layout.js";
import { load, make, store } from "./values.js";

/** @import * as api from "./panzer.js" */

/** @implements {api.Schema} */
export class Schema {
  /** @type {Map<string, Layout>} */
  #layouts = new Map();

  /** @param {object | string} request @param {Uint8Array} [header] */
  static async read(request, header) {
    await loadCore();
    return new Schema(ask(request, header).value);
  }

  /** @param {{handle: number, constants: [string, number][], events: string[]}} facts */
  constructor({ handle, constants, events }) {
    this.handle = handle;
    this.events = events;
    this.constants = Object.freeze(Object.fromEntries(constants));
  }

  /** It is worked out when it is first needed. @param {string} kind */
  layout(kind) {
    if (typeof kind !== "string") throw new TypeError(`expected the name of a struct, not ${kind}`);
    let layout = this.#layouts.get(kind);
    if (!layout) {
      const { value, bytes } = ask({ layout: { schema: this.handle, kind } });
      this.#layouts.set(kind, (layout = new Layout(kind, value, bytes)));
    }
    return layout;
  }

  /** @param {string} kind @param {object} [values] */
  encode(kind, values) {
    const layout = this.layout(kind);
    return store(layout, make(layout, values));
  }

  /** @param {string} kind @param {Uint8Array} bytes */
  decode(kind, bytes) {
    const layout = this.layout(kind);
    if (bytes.length < this.size(kind)) throw new RangeError(`\`${kind}\` takes ${this.size(kind)} bytes, but only ${bytes.length} were given`);
    return load(layout, make(layout), bytes);
  }

  /** @param {string} kind */
  size(kind) {
    return this.layout(kind).defaults.length;
  }
}
