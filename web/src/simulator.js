// Running the game's functions on the ticks that the core hands out.

import { load, make, store } from "./values.js";

/** @import { Handlers } from "./handlers.js" */
/** @import { Tick } from "./panzer.js" */
/** @import { Call } from "./roster.js" */
/** @import { Schema } from "./schema.js" */
/** @typedef {(entity: any, dt: number, tick: Tick) => void} Step */

const MOST_MS = 250;
const TOO_SLOW = "took over ¼ s in one update, so the rest of its ticks were skipped";

export class Simulator {
  isRunning = false;
  /** By kind, each with the one object that its ticks use. @type {Map<string, {step: Step, values: import("./values.js").Part}>} */
  #steps = new Map();
  #schema;
  #call;
  #handlers;

  /** @param {Schema} schema @param {Call} call @param {Handlers} handlers */
  constructor(schema, call, handlers) {
    this.#schema = schema;
    this.#call = call;
    this.#handlers = handlers;
  }

  /** @param {string} kind @param {Step} step */
  add(kind, step) {
    if (typeof step !== "function") throw new TypeError(`the step must be a function, not ${step}`);
    const values = make(this.#schema.layout(kind));
    this.#call({ simulate: kind });
    this.#steps.set(kind, { step, values });
  }

  /** Runs no more ticks, even of the present frame. */
  stop() {
    this.#steps.clear();
  }

  /** Runs a frame's ticks, and returns why it could not finish, if so. One that throws leaves its entity as it was. */
  run() {
    const deadline = performance.now() + MOST_MS;
    for (let next; this.#steps.size > 0 && (next = this.#call("nextTick")).value; ) {
      if (performance.now() > deadline) return TOO_SLOW;
      const { value, bytes } = next;
      this.isRunning = true;
      const result = this.#handlers.attempt(() => this.#runOne(value, bytes));
      this.isRunning = false;
      if (this.#steps.size > 0) this.#call({ finishTick: result !== undefined }, result);
    }
  }

  /** @param {Tick & {kind: string, dt: number}} tick @param {Uint8Array} state */
  #runOne({ kind, dt, ...tick }, state) {
    const [layout, kept] = [this.#schema.layout(kind), this.#steps.get(kind)];
    kept?.step(load(layout, kept.values, state), dt, tick);
    return kept && store(layout, kept.values, state);
  }
}
