// Running the game's functions on the ticks that the core hands out.

import { load, make, store } from "./values.js";

/** @import { Handlers } from "./handlers.js" */
/** @import { Tick } from "./panzer.js" */
/** @import { Call } from "./core.js" */
/** @import { Schema } from "./schema.js" */
/** @typedef {(entity: any, dt: number, tick: Tick) => void} Step */

export class Simulator {
  isRunning = false;
  #isStopped = false;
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
    this.#call("simulate", kind);
    this.#steps.set(kind, { step, values });
  }

  /** Runs no more ticks, even of the present frame. */
  stop() {
    this.#isStopped = true;
  }

  /** Runs an update's ticks, which ends the update. A tick that throws leaves its entity as it was. */
  run() {
    for (let next; !this.#isStopped && (next = this.#call("nextTick", performance.now() / 1000)).length > 0; ) {
      const [kind, state, dt, id, time, replay] = next;
      this.isRunning = true;
      const result = this.#handlers.attempt(() => this.#runOne(kind, state, dt, { id, time, replay }));
      this.isRunning = false;
      if (!this.#isStopped) this.#call("finishTick", result);
    }
  }

  /** @param {string} kind @param {Uint8Array} state @param {number} dt @param {Tick} tick */
  #runOne(kind, state, dt, tick) {
    const [layout, kept] = [this.#schema.layout(kind), this.#steps.get(kind)];
    kept?.step(load(layout, kept.values, state), dt, tick);
    return kept && store(layout, kept.values, state);
  }
}
