// The core's side of a client or a replay: its calls, its live entities and its events.

import { Refusal, call, pairs } from "./core.js";
import { EntityCache } from "./entity-cache.js";
import { BUILT_IN } from "./events.js";
import { Handlers } from "./handlers.js";
import { Simulator } from "./simulator.js";
import { make } from "./values.js";

/** @import { Subject } from "./panzer.js" */
/** @import { EventName } from "./event-names.js" */
/** @import { CoreEvent } from "./events.js" */
/** @import { Schema } from "./schema.js" */

export class Endpoint {
  isClosed = false;
  #what;
  #handle;
  /** What is left to read once it is closed. @type {Record<string, any>} */
  #lastFacts = {};

  /** `handle` is the core's name for it. @param {"client" | "replay"} what @param {Schema} schema @param {number} handle */
  constructor(what, schema, handle) {
    const callOwn = this.call.bind(this);
    this.#what = what;
    this.#handle = handle;
    this.schema = schema;
    this.handlers = new Handlers(schema.events);
    this.cache = new EntityCache(schema, callOwn, (error) => this.handlers.fail(error));
    this.simulator = new Simulator(schema, callOwn, this.handlers, this.cache);
  }

  /** @param {string} name @param {unknown[]} given */
  call(name, ...given) {
    if (this.isClosed) throw new Refusal(`the ${this.#what} is closed`, "gone");
    return call(name, this.#handle, ...given);
  }

  /** @param {string} name */
  fact(name) {
    return this.isClosed ? this.#lastFacts[name] : this.call(name)[0];
  }

  /** @param {Subject} entity */
  find(entity) {
    return this.isClosed ? undefined : this.cache.find(entity);
  }

  /** @param {"entities" | "owned"} name @param {string} [kind] */
  list(name, kind) {
    return this.#visit(this.isClosed ? [] : this.call(name, kind));
  }

  mayUpdate() {
    if (this.simulator.isRunning) throw new Error("a simulating function cannot call `update`");
    return !this.isClosed;
  }

  /** `send` is called once the ticks have run. @param {() => void} [send] @param {Endpoint["dispatch"]} dispatch */
  update(send, dispatch = (type, event) => this.dispatch(type, event)) {
    this.cache.flush();
    this.call("beginUpdate", performance.now() / 1000);
    this.simulator.run();
    if (!this.isClosed) {
      send?.();
      this.cache.flush();
      this.cache.refresh();
    }
    for (let results; !this.isClosed && (results = this.call("pollEvent")).length > 0; ) {
      const [type, entity, client, request, time, bytes, ...texts] = results;
      dispatch(type, /** @type {CoreEvent} */ ({ entity, client, request, time, bytes, ...Object.fromEntries(pairs(texts)) }));
    }
    this.handlers.raise();
  }

  /** @param {EventName} type @param {CoreEvent} event @returns {void} */
  dispatch(type, event) {
    const { entity, client, time, kind, bytes } = event;
    if (type === "GAME") return this.handlers.emit(`game.${kind}`, this.schema.decode(kind, bytes), client, { kind, sender: client, time });
    if (type === "SIMULATION_FAILED") return this.handlers.fail(new Error(event.reason));
    if (type === "REPLIED") return;
    const [name, ...keys] = BUILT_IN[type];
    /** @type {unknown[]} */
    const details = keys.map((key) => event[key]);
    if (type === "ENTERED") details.push(this.find(entity)?.entity ?? make(this.schema.layout(kind)));
    if (type === "EXITED" || type === "DESPAWNED") details.push(this.cache.depart(entity, kind, bytes, type === "EXITED"));
    // It may have been taken away again in the same frame.
    if (type === "TRANSFERRED" && client !== undefined && client === this.fact("id")) Object.assign(this.find(entity) ?? {}, { wasMine: true });
    if (type === "DISCONNECTED") this.cache.clear();
    this.handlers.emit(`panzer.${name}`, ...details);
  }

  /** Frees it. @param {Record<string, unknown>} lastFacts */
  close(lastFacts) {
    call("free", this.#handle);
    this.isClosed = true;
    this.#lastFacts = lastFacts;
    this.handlers.stop();
    this.simulator.stop();
    this.cache.clear();
  }

  /** @param {number[]} ids @returns {Generator<[number, any]>} */
  *#visit(ids) {
    for (const id of ids) {
      const entity = this.find(id)?.entity;
      if (entity) yield [id, entity];
    }
  }
}
