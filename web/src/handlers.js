// The game's handlers, and the errors that they throw.

import { hint } from "./core.js";
import { BUILT_IN } from "./events.js";

const NAMES = Object.values(BUILT_IN).map(([name]) => name);

/** @typedef {(...details: any[]) => unknown} Handler */

export class Handlers {
  /** For each name that a game may use, its key. Null is ambiguous. @type {Map<string, string | null>} */
  #keys = new Map();
  /** By key, such as "panzer.join" or "game.fire". Each change makes a new list. @type {Map<string, Handler[]>} */
  #lists = new Map();
  /** Those that have yet to be thrown. @type {unknown[]} */
  #errors = [];

  /** @param {string[]} events The schema's. */
  constructor(events) {
    for (const name of NAMES) this.#keys.set(name, `panzer.${name}`).set(`panzer.${name}`, `panzer.${name}`);
    for (const name of events) this.#keys.set(name, NAMES.includes(name) ? null : `game.${name}`).set(`game.${name}`, `game.${name}`);
  }

  /** @param {string} name @param {Handler} handler */
  add(name, handler) {
    const key = this.#key(name);
    if (typeof handler !== "function") throw new TypeError(`the handler must be a function, not ${handler}`);
    this.#lists.set(key, [...(this.#lists.get(key) ?? []), handler]);
  }

  /** @param {string} name @param {Handler} handler */
  remove(name, handler) {
    const key = this.#key(name);
    this.#lists.set(key, (this.#lists.get(key) ?? []).filter((other) => other !== handler));
  }

  /** Calls no more of them, not even the rest of those for the present event. */
  stop() {
    this.#lists.clear();
  }

  /** Calls each handler of an event, whatever the others do. @param {string} key @param {unknown[]} details */
  emit(key, ...details) {
    for (const handler of this.#lists.get(key) ?? []) {
      if (this.#lists.has(key)) this.attempt(() => handler(...details));
    }
  }

  /** Keeps what `work` throws for `raise`. @template T @param {() => T} work */
  attempt(work) {
    try {
      return work();
    } catch (error) {
      this.fail(error);
    }
  }

  /** @param {unknown} error */
  fail(error) {
    this.#errors.push(error);
  }

  /** Only one error can be thrown, so any more are logged. */
  raise() {
    const errors = this.#errors.splice(0);
    for (const error of errors.slice(1, 4)) console.error(error);
    if (errors.length > 0) throw errors[0];
  }

  /** @param {string} name */
  #key(name) {
    const key = this.#keys.get(name);
    if (key === null) throw new Error(`\`${name}\` is both built in and in the schema: say "panzer.${name}" or "game.${name}"`);
    if (key) return key;
    throw new Error(`a client has no event \`${name}\`${hint(String(name), [...this.#keys.keys()].filter((it) => !it.includes(".")))}`);
  }
}
