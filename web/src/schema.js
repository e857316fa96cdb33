// A game's structs, and values to and from their exact C bytes.

import { call, load as loadCore } from "./core.js";
import { Layout } from "./layout.js";
import { load, make, store } from "./values.js";

/** @import * as api from "./panzer.js" */

/** @implements {api.Schema} */
export class Schema {
  /** @type {Map<string, Layout>} */
  #layouts = new Map();
  /** The lines that describe each struct, as words. @type {Map<string, string[][]>} */
  #lines = new Map();
  /** The names of its events. @type {string[]} */
  events = [];

  /** @param {"schema" | "tanks"} how @param {string} [name] @param {Uint8Array} [header] */
  static async read(how, name, header) {
    await loadCore();
    const [description, handle] = call(how, name, header);
    return new Schema(description, handle);
  }

  /** @param {string} description As in crates/core/src/bindings/layout.rs. @param {number} handle */
  constructor(description, handle) {
    /** @type {[string, number][]} */
    const constants = [];
    /** @type {string[][]} */
    let lines = [];
    for (const words of description.split("\n").map((line) => line.split(" "))) {
      const [type, name, third] = words;
      if (type === "constant") constants.push([name, Number(third)]);
      else if (type === "struct") this.#lines.set(name, (lines = []));
      else lines.push(words);
      if (type === "struct" && third === "event") this.events.push(name);
    }
    this.handle = handle;
    this.constants = Object.freeze(Object.fromEntries(constants));
  }

  /** It is worked out when it is first needed. @param {string} kind */
  layout(kind) {
    if (typeof kind !== "string") throw new TypeError(`expected the name of a struct, not ${kind}`);
    let layout = this.#layouts.get(kind);
    if (!layout) {
      const [defaults] = call("defaults", this.handle, kind);
      this.#layouts.set(kind, (layout = new Layout(kind, this.#lines.get(kind) ?? [], defaults)));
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
    if (!ArrayBuffer.isView(bytes)) throw new TypeError(`the bytes of a \`${kind}\` must be a Uint8Array`);
    if (bytes.length < this.size(kind)) throw new RangeError(`\`${kind}\` takes ${this.size(kind)} bytes, but only ${bytes.length} were given`);
    return load(layout, make(layout), bytes);
  }

  /** @param {string} kind */
  size(kind) {
    return this.layout(kind).defaults.length;
  }
}
