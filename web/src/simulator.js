// Running the game's functions on the ticks that the core hands out.

import { load, make, store } from "./values.js";
import { World } from "./world.js";

/** @import { Handlers } from "./handlers.js" */
/** @import { Tick } from "./panzer.js" */
/** @import { Call } from "./core.js" */
/** @import { EntityCache } from "./entity-cache.js" */
/** @import { Schema } from "./schema.js" */
/** @typedef {(entityOrWorld: any, dt: number, tick: Tick) => void} Step */
/** @typedef {{step: Step, subject: World | import("./values.js").Part}} Simulated */

export class Simulator {
  isRunning = false;
  #isStopped = false;
  /** By their first kind, each with the one entity or world that its ticks use. @type {Map<string, Simulated>} */
  #functions = new Map();
  #schema;
  #call;
  #handlers;
  #cache;

  /** @param {Schema} schema @param {Call} call @param {Handlers} handlers @param {EntityCache} cache */
  constructor(schema, call, handlers, cache) {
    this.#schema = schema;
    this.#call = call;
    this.#handlers = handlers;
    this.#cache = cache;
  }

  /** @param {string | readonly string[]} kind @param {Step} step */
  add(kind, step) {
    if (typeof step !== "function") throw new TypeError(`the step must be a function, not ${step}`);
    if (Array.isArray(kind)) {
      for (const name of kind) this.#schema.layout(name);
      this.#call("simulateTogether", ...kind);
      this.#functions.set(kind[0], { step, subject: new World(this.#schema, [...kind]) });
    } else {
      const name = /** @type {string} */ (kind);
      const subject = make(this.#schema.layout(name));
      this.#call("simulate", name);
      this.#functions.set(name, { step, subject });
    }
  }

  /** Runs no more ticks, even of the present frame. */
  stop() {
    this.#isStopped = true;
  }

  /** Runs an update's ticks, which ends the update. A tick that throws leaves its entities as they were. */
  run() {
    let hasFailed = false;
    for (let next; !this.#isStopped && (next = this.#call("nextTick", performance.now() / 1000)).length > 0; ) {
      let result;
      this.isRunning = true;
      try {
        result = this.#runOne(next);
      } catch (error) {
        // A function that throws does so at every tick.
        if (!hasFailed) this.#handlers.fail(error);
        hasFailed = true;
      }
      this.isRunning = false;
      if (!this.#isStopped) {
        this.#cache.flush();
        this.#call("finishTick", result);
      }
    }
    if (!this.#isStopped) this.#cache.endTicks();
  }

  /** Returns the entities' new states. @param {any[]} facts */
  #runOne([kind, states, dt, time, room, replay, rewound, ...entities]) {
    const { step, subject } = /** @type {Simulated} */ (this.#functions.get(kind));
    const tick = { id: subject instanceof World ? 0 : entities[0], time, room, replay, rewound, emit: this.#emit };
    this.#cache.enterTick(`${time} ${kind}`);
    if (subject instanceof World) {
      /** @type {[number, string][]} */
      const pairs = Array.from({ length: entities.length / 2 }, (_, index) => [entities[2 * index], entities[2 * index + 1]]);
      World.step(subject, pairs, states, () => step(subject, dt, tick));
      return states;
    }
    const layout = this.#schema.layout(kind);
    step(load(layout, subject, states), dt, tick);
    return store(layout, subject, states);
  }

  /** @type {Tick["emit"]} */
  #emit = (kind, values) => {
    if (!this.isRunning) throw new Error("only a running tick can emit an event");
    this.#call("emit", kind, this.#schema.encode(kind, values));
  };
}
