// The live entities that a client has given to the game, kept in step with the core.

import { Refusal } from "./core.js";
import { keysOf } from "./layout.js";
import { describe } from "./leaf.js";
import { load, make, store } from "./values.js";

/** @import { Call } from "./core.js" */
/** @import { Layout } from "./layout.js" */
/** @import { Leaf, Scalar } from "./leaf.js" */
/** @import { Schema } from "./schema.js" */

/** The id of each object that stands for an entity. @type {WeakMap<object, number>} */
const ids = new WeakMap();

/** Lets an object stand for an entity wherever an id is taken. @type {<T extends object>(id: number, values: T) => T} */
export function nameAfter(id, values) {
  ids.set(values, id);
  return values;
}

/**
 * The id of a live entity, or the id that is given. A number that cannot be an id, such as a player might send, gives 0,
 * which names nothing.
 * @type {(entity: any) => number}
 */
export function idOf(entity) {
  const id = ids.get(entity) ?? (typeof entity === "bigint" ? Number(entity) : entity);
  if (typeof id !== "number") throw new TypeError(`expected a live entity or its id, not ${describe(entity)}`);
  return Number.isSafeInteger(id) && id > 0 ? id : 0;
}

/** What is behind a live entity. */
class Live {
  isMine = false;
  /** Whether this client has ever been able to write it. */
  wasMine = false;
  /** What `pause` has taken from it, and the game has not written since. @type {Map<Leaf, Scalar>} */
  #paused = new Map();

  /** @param {number} id @param {Layout} layout @param {EntityCache} cache */
  constructor(id, layout, cache) {
    this.id = id;
    this.layout = layout;
    this.cache = cache;
    /** Its bytes, before the game's writes. */
    this.shown = layout.defaults;
    this.entity = nameAfter(id, make(layout, {}, this));
  }

  /** @param {Uint8Array} bytes */
  show(bytes) {
    load(this.layout, this.entity, (this.shown = bytes));
  }

  /** False if it has gone or has been taken away, which the game cannot foresee. Throws if the game never owned it. */
  mayChange() {
    if (this.cache.has(this) && !this.wasMine) throw new Error(`${this.layout.name} ${this.id} belongs to someone else`);
    return this.cache.has(this) && this.isMine;
  }

  /** An entity that has gone is just an object, and keeps any write. */
  keepsWrite() {
    return this.mayChange() || !this.cache.has(this);
  }

  /** @param {string} path */
  noteWrite(path) {
    this.cache.touch(this);
    for (const leaf of this.#paused.keys()) {
      if (leaf.path.startsWith(path) && !/\w/.test(leaf.path.charAt(path.length))) this.#paused.delete(leaf);
    }
    // A press counts even if the game takes it back before the next update.
    if (this.layout.presses.has(path) && this.cache.has(this)) this.cache.commit(this, "set");
  }

  pause() {
    for (const leaf of this.isMine ? this.layout.movers : []) this.#paused.set(leaf, this.#swap(leaf, leaf.rest));
  }

  resume() {
    for (const [leaf, value] of [...this.#paused]) this.#swap(leaf, value);
    this.#paused.clear();
  }

  /** Writes a field as the game would, and returns what it held. @param {Leaf} leaf @param {Scalar} value */
  #swap(leaf, value) {
    const keys = keysOf(leaf.path);
    const [key] = keys.splice(-1);
    const part = keys.reduce((outer, key) => outer[key], this.entity);
    const old = part[key];
    part[key] = value;
    return old;
  }
}

export class EntityCache {
  /** @type {Map<number, Live>} */
  #lives = new Map();
  /** Those that went in the last update, and whose events may be yet to come. @type {Map<number, Live>} */
  #departed = new Map();
  /** Those that were this client's, left its view, and may come back. @type {Set<number>} */
  #lost = new Set();
  /** Those that the game has written. @type {Set<Live>} */
  #touched = new Set();
  /** Names the running tick's time and function. Entities are then read as of that tick. @type {string | undefined} */
  #tick;
  /** Those that are shown as of a tick, each with that and with whether it existed then. @type {Map<Live, [string, boolean]>} */
  #inThePast = new Map();
  #schema;
  #call;
  #fail;

  /** @param {Schema} schema @param {Call} call @param {(error: unknown) => void} fail Takes a bad write that is found late. */
  constructor(schema, call, fail) {
    this.#schema = schema;
    this.#call = call;
    this.#fail = fail;
  }

  /** @param {Live} live */
  has(live) {
    return this.#lives.get(live.id) === live;
  }

  /** @param {Live} live */
  touch(live) {
    if (this.has(live)) this.#touched.add(live);
  }

  /** @param {unknown} entity A live entity, or an id. */
  find(entity) {
    const id = idOf(entity);
    if (!this.#lives.has(id)) this.fetch(id);
    const live = this.#lives.get(id);
    return live && this.#tick !== undefined ? this.#showAsOfTick(live, this.#tick) : live;
  }

  /** Notes the tick that a function is about to run. @param {string} tick */
  enterTick(tick) {
    this.#tick = tick;
  }

  /** Shows the present again, once the ticks have been run. */
  endTicks() {
    this.#tick = undefined;
    for (const live of this.#inThePast.keys()) {
      if (this.has(live)) this.fetch(live.id);
    }
    this.#inThePast.clear();
  }

  /** @param {Live} live @param {string} tick */
  #showAsOfTick(live, tick) {
    if (this.#inThePast.get(live)?.[0] !== tick) {
      if (this.#touched.has(live)) this.commit(live, "set");
      const [bytes] = this.#call("get", live.id);
      if (bytes) live.show(bytes);
      this.#inThePast.set(live, [tick, Boolean(bytes)]);
    }
    return this.#inThePast.get(live)?.[1] ? live : undefined;
  }

  /** Brings an entity up to date, or forgets it if it has gone. @param {number} id */
  fetch(id) {
    const known = this.#lives.get(id);
    const [bytes, isMine] = this.#call("get", id);
    if (!bytes) {
      if (known) this.#departed.set(id, known);
      this.#lives.delete(id);
      return;
    }
    const live = known ?? new Live(id, this.#schema.layout(this.#call("kind", id)[0]), this);
    this.#lives.set(id, live);
    live.isMine = isMine;
    live.wasMine ||= isMine || this.#lost.has(id);
    live.show(bytes);
  }

  /** Brings every entity up to date, and visits only those that may have changed. */
  refresh() {
    this.#departed.clear();
    for (const id of this.#call("changed")) {
      if (this.#lives.has(id)) this.fetch(id);
    }
  }

  /** Hands the game's writes to the core. Bad ones are undone. @param {Live} live @param {"set" | "teleport"} how */
  commit(live, how) {
    this.#touched.delete(live);
    try {
      this.#call(how, live.id, live.layout.name, store(live.layout, live.entity, live.shown));
    } catch (error) {
      if (!(error instanceof Refusal) || error.why === "invalid") throw error;
    } finally {
      this.fetch(live.id);
    }
  }

  /** Commits all that the game has written, so that a message can follow it. */
  flush() {
    for (const live of this.#touched) {
      try {
        if (this.has(live)) this.commit(live, "set");
      } catch (error) {
        this.#fail(error);
      }
    }
    this.#touched.clear();
  }

  /** Lets go of the entity that an event says has gone, and returns it with its last values. */
  depart(/** @type {number} */ id, /** @type {string} */ kind, /** @type {Uint8Array} */ last, /** @type {boolean} */ mayReturn) {
    const live = this.#departed.get(id) ?? this.#lives.get(id) ?? new Live(id, this.#schema.layout(kind), this);
    this.#departed.delete(id);
    this.#lives.delete(id);
    if (mayReturn && live.wasMine) this.#lost.add(id);
    if (!mayReturn) this.#lost.delete(id);
    live.show(last);
    return live.entity;
  }

  /** Lets go of every entity. Each keeps its last values. */
  clear() {
    this.#lives.clear();
    this.#touched.clear();
  }

  /** Stops this client's entities, while its game is not running. */
  pause() {
    for (const live of this.#lives.values()) live.pause();
  }

  /** Restores their movement, except in fields that the game has written meanwhile. */
  resume() {
    for (const live of this.#lives.values()) live.resume();
  }
}
